// The algorithm of each kind of collection, in lines that the steps light up.
/* exported pseudocode */

/** @typedef {[string, Act?]} Line A line, with the act that it performs. */

/** @type {Line[]} */
const CYCLE = [
  ["after the program has run a little:", "resume"],
  ["  for each logged write:"],
  ["    copy the field to the replica", "replay"],
  ["    if it is a pointer: forward(field)", "repair"],
  ["  while scan < free:"],
  ["    for each field: forward(field)", "field"],
  ["    advance scan past the replica", "advance"],
  ["  forward a copy of each root", "root"],
  ["  if out of time: let the program run", "pause"],
  ["  if nothing is left to do: flip", "adopt"],
  ["in later steps: tidy up", "sweep"],
  [" "],
  ["forward(slot):"],
  ["  if its object is large: set it aside", "keep"],
  ["  else if it has a replica: slot = that", "follow"],
  ["  else: copy it to free; advance free", "copy"],
  ["    note the replica; slot = the replica", "heart"],
];

/**
 * @param {Kind} kind
 * @param {Order} order
 * @returns {Line[]}
 */
function pseudocode(kind, order) {
  if (kind === "step") return CYCLE;
  const [isMinor, hasScan] = [kind === "minor", order === "breadth-first"];
  const start = isMinor
    ? `${hasScan ? "scan = " : ""}free = end of the old generation`
    : `flip the spaces${hasScan ? "; scan = free" : ""}`;
  /** @type {Line[]} */
  const scanning = [
    ["while scan < free:"],
    ["  for each field at scan: forward(field)", "field"],
    ["  advance scan past the object", "advance"],
  ];
  /** @type {Line[]} */
  const recursing = [
    ["    push the copy on the stack", "push"],
    ["    for each field: forward(field)", "field"],
    ["    pop the copy", "advance"],
  ];
  return [
    [start, "flip"],
    [isMinor ? "forward each root and remembered slot" : "for each root: forward(root)", "root"],
    ...(hasScan ? scanning : []),
    [isMinor ? "finish: empty the nursery" : "finish: what was not copied is garbage", "finish"],
    [" "],
    ["forward(slot):"],
    [isMinor ? "  if its object is old: leave it" : "  if its object does not move: keep it", "keep"],
    ["  else if it is a broken heart:"],
    ["    slot = the forwarding address", "follow"],
    ["  else:"],
    ["    copy the object to free; advance free", "copy"],
    ["    leave a broken heart; slot = the copy", "heart"],
    ...(hasScan ? [] : recursing),
  ];
}
