// The list of examples, and of the reader's drafts.
import { readDrafts } from "./drafts.js";
import { EXAMPLES } from "./examples.js";

/** @import { Link } from "./address.js" */
/** @import { Draft } from "./drafts.js" */

const LONGEST_TITLE = 32;
const TIME = new Intl.DateTimeFormat([], {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
});

export class Menu {
  #select;
  #group = Object.assign(document.createElement("optgroup"), { label: "Your drafts" });
  /** @type {Draft[]} */
  #drafts = [];

  /**
   * @param {HTMLSelectElement} select It has one option, which is its title.
   * @param {(choice: Link) => void} picked
   */
  constructor(select, picked) {
    this.#select = select;
    select.append(...EXAMPLES.map(({ title }) => new Option(title)), this.#group);
    select.addEventListener("change", () => {
      const examples = EXAMPLES.map(({ source, gc }) => ({ program: source, ...(gc && { gc }) }));
      picked([...examples, ...this.#drafts][select.selectedIndex - 1]);
    });
  }

  /** @param {string} program The text in the editor. */
  update(program) {
    this.#drafts = readDrafts();
    this.#group.hidden = this.#drafts.length === 0;
    this.#group.replaceChildren(...this.#drafts.map((draft) => new Option(titleOf(draft))));
    this.#select.selectedIndex = EXAMPLES.findIndex(({ source }) => source === program) + 1;
  }
}

/** @param {Draft} draft */
function titleOf({ program, time }) {
  const [line] = program.trim().split("\n", 1);
  const start = line.length > LONGEST_TITLE ? `${line.slice(0, LONGEST_TITLE)}…` : line;
  return `${TIME.format(Number(time) || 0)}: ${start}`;
}
