// The listing of a program's bytecode, in which each instruction knows its line of source.

const INSTRUCTION = /^ +[a-z]/;
const STRING = /"(\\.|[^"\\])*"/g;
/** An instruction has its position only if that differs from the one before. A comment follows a `;`. */
const POSITION = /^[^;]* @(\d+):\d+/;

export class Bytecode {
  #pane;

  /**
   * @param {HTMLElement} pane
   * @param {(line: number | null) => void} pointed
   */
  constructor(pane, pointed) {
    this.#pane = pane;
    pane.addEventListener("pointerover", ({ target }) => {
      pointed(Number(/** @type {HTMLElement} */ (target).dataset.line) || null);
    });
    // A finger leaves as soon as it is lifted, and what it tapped should stay marked.
    pane.addEventListener("pointerleave", ({ pointerType }) => pointerType === "touch" || pointed(null));
  }

  /** @param {string} listing */
  show(listing) {
    const rows = document.createDocumentFragment();
    let line = "";
    for (const text of listing.trimEnd().split("\n")) {
      const row = rows.appendChild(document.createElement("span"));
      row.textContent = `${text}\n`;
      if (!INSTRUCTION.test(text)) continue;
      line = POSITION.exec(text.replace(STRING, ""))?.[1] ?? line;
      row.dataset.line = line;
    }
    this.#pane.replaceChildren(rows);
    this.#pane.scrollTop = 0;
  }

  /**
   * Marks the instructions of a line, and scrolls to the first if none is in view.
   * @param {number | null} line
   */
  markLine(line) {
    for (const row of this.#pane.querySelectorAll(".pointed")) row.classList.remove("pointed");
    const rows = [...this.#pane.querySelectorAll(`[data-line="${line}"]`)];
    for (const row of rows) row.classList.add("pointed");
    const pane = this.#pane.getBoundingClientRect();
    const boxes = rows.map((row) => row.getBoundingClientRect());
    if (boxes.length === 0 || boxes.some(({ top, bottom }) => bottom > pane.top && top < pane.bottom)) return;
    this.#pane.scrollTop += boxes[0].top - pane.top - pane.height / 3;
  }
}
