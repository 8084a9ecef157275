// The trace's page, in a frame. `crates/inspect/page/host.js` describes the messages that the two exchange.

/**
 * @typedef {object} Listeners
 * @property {(step: number, line: number | null) => void} stepped With the line where its collection began.
 * @property {(line: number | null) => void} pointed
 * @property {() => boolean} mayTakeFocus
 */

export class TraceFrame {
  #pane;
  #download;
  #listeners;
  /** @type {MessagePort | undefined} */
  #port;

  /**
   * @param {HTMLElement} pane
   * @param {HTMLAnchorElement} download
   * @param {Listeners} listeners
   */
  constructor(pane, download, listeners) {
    this.#pane = pane;
    this.#download = download;
    this.#listeners = listeners;
  }

  /**
   * A new frame, unlike a new page in the old one, adds nothing to the browser's history.
   * @param {string} page
   * @param {number} step
   */
  show(page, step) {
    this.clear();
    const { stepped, pointed, mayTakeFocus } = this.#listeners;
    const { port1, port2 } = new MessageChannel();
    this.#port = port1;
    port1.onmessage = ({ data }) => ("step" in data ? stepped(data.step, data.line) : pointed(data.pointed));
    this.goTo(step);

    const frame = document.createElement("iframe");
    frame.sandbox.add("allow-scripts");
    frame.title = "The collections, step by step";
    frame.srcdoc = page;
    const connect = () => {
      frame.contentWindow?.postMessage("connect", "*", [port2]);
      if (mayTakeFocus()) frame.focus();
    };
    frame.addEventListener("load", connect, { once: true });
    this.#pane.append(frame);
    this.#download.href = URL.createObjectURL(new Blob([page], { type: "text/html" }));
    this.#download.hidden = false;
  }

  clear() {
    this.#port?.close();
    this.#port = undefined;
    this.#pane.replaceChildren();
    URL.revokeObjectURL(this.#download.href);
    this.#download.hidden = true;
  }

  /** @param {number} step */
  goTo(step) {
    this.#port?.postMessage({ step });
  }

  /** @param {number | null} line */
  markLine(line) {
    this.#port?.postMessage({ pointed: line });
  }
}
