// Making and finding nodes. Text goes in only as text.
/* exported byId, element, nameElement, shape */

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {string} [text]
 * @returns {HTMLElement}
 */
function element(tag, className, text = "") {
  const node = document.createElement(tag);
  node.className = className;
  node.textContent = text;
  return node;
}

/**
 * An element for a name, which may break across lines where its words meet.
 * @param {string} tag
 * @param {string} className
 * @param {string} name
 * @returns {HTMLElement}
 */
function nameElement(tag, className, name) {
  const node = element(tag, className);
  const words = name.split(/(?<=\p{Ll})(?=\p{Lu})|(?<=_)/u);
  node.append(...words.flatMap((word) => [document.createElement("wbr"), word]).slice(1));
  return node;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {string} [text]
 * @returns {SVGElement}
 */
function shape(tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.textContent = text;
  return node;
}
