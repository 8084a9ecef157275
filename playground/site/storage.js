// The browser's storage, which may be switched off or full.

/** @typedef {"localStorage" | "sessionStorage"} Area */

/** @type {(area: Area, key: string) => string | null} */
export function recall(area, key) {
  try {
    return window[area].getItem(key);
  } catch {
    return null;
  }
}

/**
 * Stores a text, or removes the key if that is null. Tells whether it could.
 * @type {(area: Area, key: string, text: string | null) => boolean}
 */
export function store(area, key, text) {
  try {
    if (text === null) window[area].removeItem(key);
    else window[area].setItem(key, text);
    return true;
  } catch {
    return false;
  }
}
