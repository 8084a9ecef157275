// A full-text search engine: an inverted index with stemming, phrases, prefixes and BM25 ranking.
const DOCUMENTS = 2500;
const QUERIES = 3000;

class Random {
  constructor(seed) { this.state = seed; }
  below(n) {
    this.state = this.state * 48271 % 2147483647;
    return this.state % n;
  }
  pick(items) { return items[this.below(items.length)]; }
}

const STOP_WORDS = ["the", "of", "and", "to", "in", "is", "with", "for"];
const IS_STOP_WORD = new Set(STOP_WORDS);

const SUFFIXES = [["ations", "ate"], ["ation", "ate"], ["ies", "y"], ["ness", ""], ["ing", ""], ["ed", ""], ["s", ""]];

function stem(word) {
  for (const rule of SUFFIXES) {
    if (word.length > rule[0].length + 2 && word.endsWith(rule[0])) return word.slice(0, -rule[0].length) + rule[1];
  }
  return word;
}

function analyse(text) {
  const terms = [];
  for (const word of text.toLowerCase().match(/[a-z]+/g) ?? []) {
    if (!IS_STOP_WORD.has(word)) terms.push(stem(word));
  }
  return terms;
}

class Document {
  constructor(id, text, length) { this.id = id; this.text = text; this.length = length; this.isDeleted = false; }
}
class Posting {
  constructor(document, positions) { this.document = document; this.positions = positions; }
}
class Hit {
  constructor(document, score) { this.document = document; this.score = score; }
}

class TrieNode {
  constructor() { this.children = new Map(); this.term = null; }
  insert(term) {
    let node = this;
    for (const letter of term) {
      if (!node.children.has(letter)) node.children.set(letter, new TrieNode());
      node = node.children.get(letter);
    }
    node.term = term;
  }
  collect(terms) {
    if (this.term !== null) terms.push(this.term);
    for (const child of this.children.values()) child.collect(terms);
  }
  complete(prefix) {
    let node = this;
    for (const letter of prefix) {
      node = node.children.get(letter);
      if (!node) return [];
    }
    const terms = [];
    node.collect(terms);
    return terms.sort();
  }
}

class Index {
  constructor() { this.documents = []; this.postings = new Map(); this.dictionary = new TrieNode(); this.totalLength = 0; }
  add(text) {
    const terms = analyse(text);
    const document = new Document(this.documents.length, text, terms.length);
    this.documents.push(document);
    this.totalLength += terms.length;
    terms.forEach((term, position) => {
      let postings = this.postings.get(term);
      if (!postings) {
        postings = [];
        this.postings.set(term, postings);
        this.dictionary.insert(term);
      }
      if (postings.at(-1)?.document !== document) postings.push(new Posting(document, []));
      postings.at(-1).positions.push(position);
    });
  }
  compact() {
    for (const [term, postings] of this.postings) {
      this.postings.set(term, postings.filter((posting) => !posting.document.isDeleted));
    }
  }
  lookUp(term) { return this.postings.get(term) ?? []; }
  rank(postings) {
    const count = this.documents.length;
    const rarity = Math.log(1 + (count - postings.length + 0.5) / (postings.length + 0.5));
    const usualLength = this.totalLength / count;
    return postings.filter((posting) => !posting.document.isDeleted).map((posting) => {
      const frequency = posting.positions.length;
      const damping = 1.2 * (0.25 + 0.75 * posting.document.length / usualLength);
      return new Hit(posting.document, rarity * frequency * 2.2 / (frequency + damping));
    });
  }
  // The commonest known term that is one deletion or one swap away.
  correct(term) {
    let best = term;
    for (let i = 0; i < term.length - 1; i++) {
      const head = term.slice(0, i);
      for (const guess of [head + term.slice(i + 1), head + term[i + 1] + term[i] + term.slice(i + 2)]) {
        if (this.lookUp(guess).length > this.lookUp(best).length) best = guess;
      }
    }
    return best;
  }
}

// Walks two lists in order of document, and keeps what `combine` makes of each pair. One of a pair may be null.
function zip(left, right, combine) {
  const result = [];
  let i = 0;
  let j = 0;
  while (i < left.length || j < right.length) {
    const leftId = i < left.length ? left[i].document.id : Infinity;
    const rightId = j < right.length ? right[j].document.id : Infinity;
    const combined = combine(leftId <= rightId ? left[i++] : null, rightId <= leftId ? right[j++] : null);
    if (combined) result.push(combined);
  }
  return result;
}

const both = (a, b) => a && b && new Hit(a.document, a.score + b.score);
const either = (a, b) => both(a, b) ?? a ?? b;
const without = (a, b) => (b ? null : a);
function adjacent(a, b) {
  if (!a || !b) return null;
  const positions = b.positions.filter((position) => a.positions.includes(position - 1));
  return positions.length > 0 ? new Posting(a.document, positions) : null;
}

class Term {
  constructor(term) { this.term = term; }
  run(index) { return index.rank(index.lookUp(index.postings.has(this.term) ? this.term : index.correct(this.term))); }
}
class Prefix {
  constructor(prefix) { this.prefix = prefix; }
  run(index) {
    const terms = index.dictionary.complete(this.prefix).slice(0, 8);
    return terms.reduce((hits, term) => zip(hits, new Term(term).run(index), either), []);
  }
}
class Phrase {
  constructor(terms) { this.terms = terms; }
  run(index) {
    if (this.terms.length === 0) return [];
    let postings = index.lookUp(this.terms[0]);
    for (const term of this.terms.slice(1)) postings = zip(postings, index.lookUp(term), adjacent);
    return index.rank(postings);
  }
}
class Combination {
  constructor(combine, left, right) { this.combine = combine; this.left = left; this.right = right; }
  run(index) { return zip(this.left.run(index), this.right.run(index), this.combine); }
}

function parseClause(text) {
  if (text.startsWith("'")) return new Phrase(analyse(text));
  if (text.endsWith("*")) return new Prefix(text.slice(0, -1));
  return new Term(stem(text));
}

function parseQuery(text) {
  let query = null;
  for (const [, sign, body] of text.matchAll(/([-+]?)('[^']*'|[^ ]+)/g)) {
    const clause = parseClause(body);
    const combine = sign === "+" ? both : sign === "-" ? without : either;
    query = query === null ? clause : new Combination(combine, query, clause);
  }
  return query;
}

function best(hits, count) {
  return hits.sort((a, b) => b.score - a.score || a.document.id - b.document.id).slice(0, count);
}

function snippet(document, terms) {
  const words = document.text.split(" ");
  const i = words.findIndex((word) => terms.includes(stem(word)));
  if (i < 0) return words.slice(0, 9).join(" ");
  words[i] = `<b>${words[i]}</b>`;
  return words.slice(Math.max(0, i - 4), i + 5).join(" ");
}

const SYLLABLES = "ba con de fi gor hul im jo ka lum mer nov or pla qui ros tan ul ver wick".split(" ");
const ENDINGS = ["", "", "", "", "s", "ing", "ed", "ation", "ness", "ies"];
const random = new Random(1994);

const times = (length, make) => Array.from({ length }, make);
const VOCABULARY = times(4000, () => times(2 + random.below(2), () => random.pick(SYLLABLES)).join(""));

// Early words are far commoner than late ones.
const randomWord = () => VOCABULARY[random.below(1 + random.below(1 + random.below(4000)))] + random.pick(ENDINGS);

function sentence() {
  const text = times(5 + random.below(12), () => (random.below(4) === 0 ? random.pick(STOP_WORDS) : randomWord())).join(" ");
  return text[0].toUpperCase() + text.slice(1) + ".";
}
const article = () => times(3 + random.below(12), sentence).join(" ");

function randomQuery(index) {
  const kind = random.below(6);
  const word = randomWord();
  if (kind === 0) return `${word} ${randomWord()} ${randomWord()}`;
  if (kind === 1) return `${word} ${randomWord()} +${random.pick(SYLLABLES)}*`;
  if (kind === 2) return `${word.slice(0, 4)}* -${randomWord()}`;
  if (kind === 3) return word[1] + word[0] + word.slice(2);
  if (kind === 4) return word;
  return `'${word} ${randomWord()}' '${random.pick(index.documents).text.split(" ").slice(0, 3).join(" ")}'`;
}

function main() {
  const index = new Index();
  for (let i = 0; i < DOCUMENTS; i++) index.add(article());
  let matches = 0;
  let unanswered = 0;
  let hash = 0;
  for (let i = 1; i <= QUERIES; i++) {
    const text = randomQuery(index);
    const hits = parseQuery(text).run(index);
    matches += hits.length;
    if (hits.length === 0) unanswered++;
    const terms = analyse(text);
    for (const hit of best(hits, 5)) hash = (hash * 31 + hit.document.id + snippet(hit.document, terms).length) % 1000000007;
    if (i % 10 === 0) {
      random.pick(index.documents).isDeleted = true;
      index.add(article());
    }
    if (i % 1000 === 0) index.compact();
  }
  console.log(`documents ${index.documents.length} terms ${index.postings.size} words ${index.totalLength}`);
  console.log(`matches ${matches} unanswered ${unanswered} hash ${hash}`);
}
main();
