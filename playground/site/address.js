// The address holds the program, its settings, and the view that is on show.
//
// Browsers refuse to change the address as often as people type, so it lags. Each entry in the tab's history
// therefore has a key into session storage, which is written at once. Reload and Back read from there.
import { recall, store } from "./storage.js";

/**
 * @typedef {object} Link
 * @property {string} [gc]
 * @property {string} [heap]
 * @property {string} [order]
 * @property {string} [view]
 * @property {string} [step]
 * @property {string} [program]
 */

const DELAY_MS = 400;
/** Firefox takes no longer address. */
const LONGEST_FRAGMENT = 1_000_000;

/** @type {{key: string, fragment: string} | undefined} What the address has yet to show. */
let pending;

/** @type {() => string | undefined} */
const currentKey = () => history.state?.key;
const newKey = () => `cheney-entry-${crypto.getRandomValues(new Uint32Array(2)).join("-")}`;

/** @returns {Link} */
export function readAddress() {
  const key = currentKey();
  const fragment = (key && recall("sessionStorage", key)) || location.hash.slice(1);
  // A program's own `#` is escaped, so a bare one starts something that was added, such as `#step=3`.
  return Object.fromEntries(new URLSearchParams(fragment.replaceAll("#", "&")));
}

/** @param {Link} link */
export function saveAddress({ program = "", ...rest }) {
  const given = Object.entries(rest).filter(([, value]) => value);
  const fragment = String(new URLSearchParams([...given, ["program", program]]));
  const key = currentKey() ?? newKey();
  if (key !== currentKey()) history.replaceState({ key }, "");
  if (!pending) setTimeout(flushAddress, DELAY_MS);
  pending = { key, fragment };
  if (store("sessionStorage", key, fragment)) return;
  // The address is now the only record, and an older text in storage must not hide it.
  store("sessionStorage", key, null);
  write(key, fragment);
}

/** Brings the address up to date. Tells whether it has room for the program. */
export function flushAddress() {
  if (pending) write(pending.key, pending.fragment);
  pending = undefined;
  return location.hash !== "";
}

/** @type {(key: string, fragment: string) => void} */
function write(key, fragment) {
  // The reader may have gone to another entry since.
  if (key !== currentKey()) return;
  try {
    history.replaceState({ key }, "", fragment.length <= LONGEST_FRAGMENT ? `#${fragment}` : "#");
  } catch {
    // Some browsers throw if they are asked too often. The next write makes up for it.
  }
}

/** Starts a new entry in the history, so that Back returns to what is on show now. */
export function pushAddress() {
  flushAddress();
  history.pushState({ key: newKey() }, "");
}
