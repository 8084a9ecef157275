// The site in a browser. These are one test file, so that the browser starts once.
import "./site/running.js";
import "./site/editing.js";
import "./site/keeping.js";
import "./site/links.js";
import "./site/results.js";
import "./site/downloading.js";
import "./site/layout.js";
