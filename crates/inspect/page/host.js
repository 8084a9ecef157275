// Talks to a page that shows this one in a frame beside the source, as the playground does.
//
// The host opens the conversation by posting a message with a port. It may then send `{step}` to go to a
// step, and `{pointed}` to mark the objects that a line made. It is sent `{step, line}` for each step on
// show, with the line at which that collection began, and `{pointed}` for the line under the pointer.
/* global markLine */
/* exported awaitHost, tellHost */

/** @type {MessagePort | undefined} */
let hostPort;

/** @param {{step: number, line: number | null} | {pointed: number | null}} message */
function tellHost(message) {
  hostPort?.postMessage(message);
}

/** @param {(step: number) => void} goTo */
function awaitHost(goTo) {
  addEventListener("message", ({ source, ports }) => {
    if (source !== parent || ports.length === 0) return;
    hostPort = ports[0];
    hostPort.onmessage = ({ data }) => ("step" in data ? goTo(data.step) : markLine(data.pointed));
  });
  addEventListener("pointerover", ({ target }) => {
    const node = /** @type {Element} */ (target).closest("[data-lines]:not(.fold)");
    tellHost({ pointed: Number(node?.getAttribute("data-lines")) || null });
  });
  // A finger leaves as soon as it is lifted, and what it tapped should stay marked.
  document.documentElement.addEventListener("pointerleave", ({ pointerType }) => {
    if (pointerType !== "touch") tellHost({ pointed: null });
  });
}
