// What the program printed, and the error that ended it.

/** How near the end, in pixels, the reader must be for the pane to follow new output. */
const NEAR_THE_END = 40;

export class Output {
  #pane;
  #isScrollDue = false;

  /** @param {HTMLElement} pane */
  constructor(pane) {
    this.#pane = pane;
  }

  get isEmpty() {
    return this.#pane.textContent === "";
  }

  clear() {
    this.#pane.replaceChildren();
  }

  /**
   * @param {string} stream The text's class. That of `tail` replaces the tail before it.
   * @param {string} text
   */
  write(stream, text) {
    this.#follow();
    let last = this.#pane.lastElementChild;
    if (last?.className !== stream) {
      last = this.#pane.appendChild(Object.assign(document.createElement("span"), { className: stream }));
      if (stream === "problem" && /[^\n]$/.test(this.#pane.textContent ?? "")) last.append("\n");
    }
    if (stream === "tail") last.textContent = text;
    else last.append(text);
  }

  showEnd() {
    this.#pane.scrollTop = this.#pane.scrollHeight;
  }

  /** Keeps the end in view unless the reader has scrolled away. Measuring is slow, so it is once a frame. */
  #follow() {
    if (this.#isScrollDue) return;
    this.#isScrollDue = true;
    const { scrollTop, clientHeight, scrollHeight } = this.#pane;
    const isAtEnd = scrollHeight - scrollTop - clientHeight < NEAR_THE_END;
    requestAnimationFrame(() => {
      this.#isScrollDue = false;
      if (isAtEnd) this.showEnd();
    });
  }
}
