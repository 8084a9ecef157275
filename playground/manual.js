// Makes web pages of the tour and of the two references that it leads to.
import { readFile, writeFile } from "node:fs/promises";
import { Marked } from "marked";

/** @import { RendererObject } from "marked" */

const PAGES = { tour: "The tour", language: "The language", library: "The library" };

/** @type {RendererObject} */
const renderer = {
  heading({ tokens, text, depth }) {
    const id = text
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
    return `<h${depth} id="${id}">${this.parser.parseInline(tokens)}</h${depth}>\n`;
  },
  // A link to a page that the site lacks becomes plain text.
  link({ href, tokens }) {
    const text = this.parser.parseInline(tokens);
    const [, page, part = ""] = /^(?:(\w+)\.md)?(#[\w-]+)?$/.exec(href) ?? [];
    if (page in PAGES) return `<a href="${page}.html${part}">${text}</a>`;
    if (href.startsWith("https:") || href.startsWith("#")) return false;
    return text;
  },
};

/** @param {string} folder */
export async function writeManual(folder) {
  const marked = new Marked({ renderer });
  const links = Object.entries(PAGES).map(([page, title]) => `<a href="${page}.html">${title}</a>`);
  for (const [page, title] of Object.entries(PAGES)) {
    const markdown = await readFile(new URL(`../docs/${page}.md`, import.meta.url), "utf8");
    const html = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<link rel="stylesheet" href="style.css">
<title>${title} · Cheney</title>
<body id="manual">
<nav><a href="./">The playground</a>${links.join("")}</nav>
<main>${await marked.parse(markdown)}</main>
`;
    await writeFile(`${folder}/${page}.html`, html);
  }
}
