// The right-hand side of the page: which pane is on show, and the lines of text around it.
import { Bytecode } from "./bytecode.js";
import { byId } from "./nodes.js";
import { Output } from "./output.js";
import { TraceFrame } from "./trace.js";

/** @import { Reply } from "./machine.js" */
/** @import { Progress } from "./module.js" */
/** @import { Listeners } from "./trace.js" */
/** @typedef {"run" | "disassemble" | "trace"} Task Each is also the id of its button. */

const PANES = { run: "output", disassemble: "bytecode", trace: "steps" };

export class Results {
  output = new Output(byId("output"));
  #bar = /** @type {HTMLProgressElement} */ (byId("progress"));

  /** @param {Listeners} listeners */
  constructor(listeners) {
    this.bytecode = new Bytecode(byId("bytecode"), listeners.pointed);
    this.trace = new TraceFrame(
      byId("steps"),
      /** @type {HTMLAnchorElement} */ (byId("download")),
      listeners,
    );
  }

  /**
   * Empties the panes for a task, or shows the welcome.
   * @param {Task} [task]
   */
  reset(task) {
    this.output.clear();
    this.trace.clear();
    this.#showPanes(task ? ["output"] : ["welcome"]);
    for (const id of Object.keys(PANES)) byId(id).ariaCurrent = String(id === task);
    this.setStatus("");
  }

  /**
   * @param {Task} task
   * @param {Reply} reply
   * @param {number} step The step at which a trace opens.
   */
  show(task, { problems, document }, step) {
    for (const { report, hint } of problems) {
      this.output.write("problem", `${report}\n${hint ? `Hint: ${hint}\n` : ""}`);
    }
    if (document !== null) {
      this.#showPanes(this.output.isEmpty ? [PANES[task]] : [PANES[task], "output"]);
      if (task === "disassemble") this.bytecode.show(document);
      else this.trace.show(document, step);
    }
    this.output.showEnd();
  }

  /** @param {string[]} ids */
  #showPanes(ids) {
    for (const id of ["welcome", ...Object.values(PANES)]) byId(id).hidden = !ids.includes(id);
  }

  /** @param {string} text */
  setStatus(text) {
    // A screen reader would say the same text again.
    if (byId("status").textContent !== text) byId("status").textContent = text;
    this.#bar.hidden = true;
  }

  /** @param {Progress} progress */
  setProgress({ received, total }) {
    const amount = total
      ? `${Math.floor((10 * received) / total) * 10}%`
      : `${(received / 1e6).toFixed(1)} MB`;
    this.setStatus(`Downloading the VM… ${received > 0 ? amount : ""}`);
    this.#bar.hidden = false;
    if (total) this.#bar.value = received / total;
    else this.#bar.removeAttribute("value");
  }

  /**
   * Says what is wrong with the results, beside a button that runs their task again.
   * @param {{text: string, action: string}} [notice]
   */
  setNotice(notice) {
    byId("notice").hidden = !notice;
    if (!notice || byId("reason").textContent === notice.text) return;
    byId("reason").textContent = notice.text;
    byId("again").textContent = notice.action;
  }

  /**
   * Marks what a line of source compiled to, or the objects that it made.
   * @param {number | null} line
   * @param {string} text The line, for a screen on which the editor is out of view.
   */
  markLine(line, text) {
    if (!byId("bytecode").hidden) this.bytecode.markLine(line);
    this.trace.markLine(line);
    byId("quote").textContent = line === null ? "" : `${line}: ${text.trim()}`;
  }
}
