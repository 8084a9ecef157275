// A template engine with inheritance, macros and filters, which serves the pages of a shop.
const REQUESTS = 9000;

class Random {
  constructor(seed) { this.state = seed; }
  below(n) {
    this.state = this.state * 48271 % 2147483647;
    return this.state % n;
  }
  pick(items) { return items[this.below(items.length)]; }
}

class TemplateError extends Error {}

// Text that is already HTML, and so is not escaped again.
class Markup {
  constructor(html) { this.html = html; }
}

function escape(value) {
  if (value == null) return "";
  if (value instanceof Markup) return value.html;
  return String(value).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll('"', "&quot;");
}

const isTruthy = (value) => (Array.isArray(value) ? value.length > 0 : Boolean(value));

const FILTERS = {
  upper: (text) => text.toUpperCase(),
  title: (text) => text.split(" ").map((word) => word[0].toUpperCase() + word.slice(1)).join(" "),
  slug: (text) => text.toLowerCase().replace(/[^a-z0-9]+/g, "-"),
  truncate: (text, args) => (text.length <= args[0] ? text : text.slice(0, args[0]).trimEnd() + "..."),
  money: (cents) => "$" + (cents / 100).toFixed(2),
  length: (items) => items.length,
  join: (items, args) => items.join(args[0]),
  first: (items, args) => items.slice(0, args[0]),
  sum: (items, args) => items.reduce((total, item) => total + item[args[0]], 0),
  default: (value, args) => value ?? args[0],
};

// Each operator's precedence, and what it does.
const OPERATORS = new Map(Object.entries({
  "and": [1, (a, b) => isTruthy(a) && isTruthy(b)],
  "==": [2, (a, b) => a === b], "<": [2, (a, b) => a < b], ">": [2, (a, b) => a > b],
  "+": [3, (a, b) => a + b], "-": [3, (a, b) => a - b],
  "*": [4, (a, b) => a * b], "%": [4, (a, b) => a % b],
}));

class Scope {
  constructor(parent, variables) { this.parent = parent; this.variables = variables; }
  lookUp(name) {
    for (let scope = this; scope !== null; scope = scope.parent) {
      if (scope.variables.has(name)) return scope.variables.get(name);
    }
    return null;
  }
}

class Literal {
  constructor(value) { this.value = value; }
  evaluate() { return this.value; }
}
class Variable {
  constructor(name) { this.name = name; }
  evaluate(scope) { return scope.lookUp(this.name); }
}
class Attribute {
  constructor(target, name) { this.target = target; this.name = name; }
  evaluate(scope) {
    const target = this.target.evaluate(scope);
    if (target == null) throw new TemplateError(`nothing has the attribute ${this.name}`);
    return target[this.name];
  }
}
class Binary {
  constructor(apply, left, right) { this.apply = apply; this.left = left; this.right = right; }
  evaluate(scope) { return this.apply(this.left.evaluate(scope), this.right.evaluate(scope)); }
}
class Call {
  constructor(callee, target, args) { this.callee = callee; this.target = target; this.args = args; }
  evaluate(scope) { return this.callee(this.target.evaluate(scope), this.args.map((arg) => arg.evaluate(scope))); }
}

class ExpressionParser {
  constructor(source) {
    this.tokens = source.match(/[0-9]+|[a-z_]+|'[^']*'|==|[^ ]/g);
    this.position = 0;
  }
  peek() { return this.tokens[this.position]; }
  next() { return this.tokens[this.position++]; }
  accept(token) { return this.peek() === token && this.next(); }
  expression(least) {
    let left = this.postfix();
    while (OPERATORS.has(this.peek()) && OPERATORS.get(this.peek())[0] >= least) {
      const [precedence, apply] = OPERATORS.get(this.next());
      left = new Binary(apply, left, this.expression(precedence + 1));
    }
    return left;
  }
  arguments() {
    const args = [];
    if (this.accept("(")) while (!this.accept(")")) { args.push(this.expression(1)); this.accept(","); }
    return args;
  }
  postfix() {
    let node = this.primary();
    while (true) {
      if (this.accept(".")) node = new Attribute(node, this.next());
      else if (this.accept("|")) node = new Call(FILTERS[this.next()], node, this.arguments());
      else if (this.peek() === "(") node = new Call((macro, args) => macro(args), node, this.arguments());
      else return node;
    }
  }
  primary() {
    const token = this.next();
    if (/^[0-9]+$/.test(token)) return new Literal(Number(token));
    if (token.startsWith("'")) return new Literal(token.slice(1, -1));
    if (token !== "(") return new Variable(token);
    const inner = this.expression(1);
    this.accept(")");
    return inner;
  }
}

class Page {
  constructor(engine) { this.engine = engine; this.blocks = new Map(); this.parts = []; }
  renderAll(nodes, scope) { for (const node of nodes) node.render(this, scope); }
}

class Text {
  constructor(text) { this.text = text; }
  render(page) { page.parts.push(this.text); }
}
class Output {
  constructor(value) { this.value = value; }
  render(page, scope) { page.parts.push(escape(this.value.evaluate(scope))); }
}
class If {
  constructor(test, body, otherwise) { this.test = test; this.body = body; this.otherwise = otherwise; }
  render(page, scope) { page.renderAll(isTruthy(this.test.evaluate(scope)) ? this.body : this.otherwise, scope); }
}
class For {
  constructor(name, items, body) { this.name = name; this.items = items; this.body = body; }
  render(page, scope) {
    const items = this.items.evaluate(scope);
    items.forEach((item, i) => {
      const loop = { index: i + 1, last: i === items.length - 1 };
      page.renderAll(this.body, new Scope(scope, new Map().set(this.name, item).set("loop", loop)));
    });
  }
}
class Assign {
  constructor(name, value) { this.name = name; this.value = value; }
  render(page, scope) { scope.variables.set(this.name, this.value.evaluate(scope)); }
}
class Macro {
  constructor(name, parameters, body) { this.name = name; this.parameters = parameters; this.body = body; }
  render(page, scope) {
    scope.variables.set(this.name, (args) => {
      const variables = new Map();
      this.parameters.forEach((parameter, i) => variables.set(parameter.name, args[i]));
      const inner = new Page(page.engine);
      inner.renderAll(this.body, new Scope(scope, variables));
      return new Markup(inner.parts.join(""));
    });
  }
}
class Block {
  constructor(name, body) { this.name = name; this.body = body; }
  render(page, scope) { page.renderAll(page.blocks.get(this.name) ?? this.body, scope); }
}
class Include {
  constructor(name, blocks) { this.name = name; this.blocks = blocks; }
  render(page, scope) {
    for (const block of this.blocks) if (!page.blocks.has(block.name)) page.blocks.set(block.name, block.body);
    page.renderAll(page.engine.load(this.name), scope);
  }
}

class Parser {
  constructor(source) {
    this.pieces = source.match(/\{\{.*?\}\}|\{%.*?%\}|[^{]+/g).reverse();
    this.ending = null;
  }
  // Parses up to the next tag that ends a body, whose keyword it leaves in `ending`.
  body() {
    const nodes = [];
    while (this.pieces.length > 0) {
      const piece = this.pieces.pop();
      if (!piece.startsWith("{")) { nodes.push(new Text(piece)); continue; }
      const tag = new ExpressionParser(piece.slice(2, -2));
      if (piece.startsWith("{{")) { nodes.push(new Output(tag.expression(1))); continue; }
      this.ending = tag.next();
      if (this.ending === "else" || this.ending.startsWith("end")) break;
      nodes.push(this.statement(this.ending, tag));
    }
    return nodes;
  }
  statement(keyword, tag) {
    if (keyword === "if") return new If(tag.expression(1), this.body(), this.ending === "else" ? this.body() : []);
    if (keyword === "include") return new Include(tag.primary().value, []);
    if (keyword === "extends") return new Include(tag.primary().value, this.body().filter((node) => node instanceof Block));
    const name = tag.next();
    if (keyword === "block") return new Block(name, this.body());
    if (keyword === "macro") return new Macro(name, tag.arguments(), this.body());
    if (keyword === "for" && tag.accept("in")) return new For(name, tag.expression(1), this.body());
    if (keyword === "set" && tag.accept("=")) return new Assign(name, tag.expression(1));
    throw new TemplateError(`unknown tag ${keyword}`);
  }
}

class Engine {
  constructor(sources) { this.sources = sources; this.cache = new Map(); }
  load(name) {
    if (!this.cache.has(name)) this.cache.set(name, new Parser(this.sources[name]).body());
    return this.cache.get(name);
  }
  render(name, variables) {
    const page = new Page(this);
    page.renderAll(this.load(name), new Scope(null, new Map(Object.entries(variables))));
    return page.parts.join("");
  }
}

const SOURCES = {
  macros: `{% macro link(text, kind) %}<a href="/{{ kind }}/{{ text | slug }}">{{ text | title }}</a>{% endmacro %}
{% macro price(item) %}{% if item.discount %}<s>{{ item.cents | money }}</s> {% endif %}{{ (item.cents - item.discount) | money }}{% endmacro %}`,
  layout: `{% include 'macros' %}<html><title>{% block title %}Shop{% endblock %}</title>
<nav>{% for section in sections %}{{ link(section, 'section') }}{% if loop.last %}{% else %} | {% endif %}{% endfor %}</nav>
{% if user %}Hello, {{ user.name | title }}{% else %}Sign in{% endif %}<main>{% block main %}{% endblock %}</main></html>`,
  card: `<li class="{% if loop.index % 2 == 0 %}even{% else %}odd{% endif %}">{{ link(product.name, 'product') }} {{ price(product) }}
<p>{{ product.blurb | truncate(40) }}</p>{% if product.stock < 5 and product.stock > 0 %}Only {{ product.stock }} left{% endif %}</li>`,
  listing: `{% extends 'layout' %}{% block title %}{{ products | length }} products{% endblock %}
{% block main %}<ul>{% for product in products %}{% include 'card' %}{% endfor %}</ul>{% endblock %}`,
  detail: `{% extends 'layout' %}{% block main %}{% for product in products | first(2) %}<h1>{{ product.name | upper }}</h1>
{{ product.blurb }} <i>{{ product.tags | join(', ') }}</i>{% for review in product.reviews %}
<q>{{ review.text }}</q> {{ review.stars }}/5 by {{ review.author | default('a customer') }}{% endfor %}{% endfor %}{% endblock %}`,
  invoice: `{% extends 'layout' %}{% block title %}Invoice{% endblock %}{% block main %}<h1>For {{ user.name }}</h1><table>
{% for item in products %}<tr><td>{{ loop.index }}</td><td>{{ item.name }}</td><td>{{ price(item) }}</td></tr>{% endfor %}</table>
{% set total = products | sum('cents') - products | sum('discount') %}{{ total | money }}{% if total > 50000 %}, sent free{% endif %}{% endblock %}`,
};

const WORDS = 'oak steel lamp chair <new> table small large soft R&D kettle "classic" blue desk linen shelf'.split(" ");
const random = new Random(2008);

const times = (length, make) => Array.from({ length }, make);
const phrase = (length) => times(length, () => random.pick(WORDS)).join(" ");
const makeReview = () => ({ text: phrase(12), stars: 1 + random.below(5), author: random.below(3) === 0 ? null : phrase(1) });
const makeProduct = () => ({
  name: phrase(3), blurb: phrase(4 + random.below(12)), cents: 500 + random.below(9000),
  discount: random.below(4) === 0 ? 250 : 0, stock: random.below(20),
  tags: times(3, () => phrase(1)), reviews: times(random.below(8), makeReview),
});

function main() {
  const engine = new Engine(SOURCES);
  const catalogue = times(500, makeProduct);
  const sections = times(6, () => phrase(2));
  const sizes = { listing: 0, detail: 0, invoice: 0 };
  let failures = 0;
  let hash = 0;
  for (let request = 0; request < REQUESTS; request++) {
    if (request % 50 === 0) engine.cache.clear();
    const name = random.pick(Object.keys(sizes));
    const user = random.below(8) === 0 ? null : { name: phrase(2) };
    const products = times(4 + random.below(20), () => random.pick(catalogue));
    try {
      const html = engine.render(name, { user, sections, products });
      sizes[name] += html.length;
      if (request % 100 === 0) for (let i = 0; i < html.length; i++) hash = (hash * 31 + html.charCodeAt(i)) % 1000000007;
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error;
      failures++;
    }
  }
  for (const [name, size] of Object.entries(sizes)) console.log(`${name} ${size}`);
  console.log(`failures ${failures} hash ${hash}`);
}
main();
