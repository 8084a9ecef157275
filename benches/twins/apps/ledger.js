// Double-entry bookkeeping: imports untidy bank statements in CSV and JSON, and reports on each month.
const MONTHS = 36;
const ROWS = 700;

class Random {
  constructor(seed) { this.state = seed; }
  below(n) {
    this.state = this.state * 48271 % 2147483647;
    return this.state % n;
  }
  pick(items) { return items[this.below(items.length)]; }
}

class LedgerError extends Error {
  constructor(kind, detail) { super(`${kind}: ${detail}`); this.kind = kind; }
}

const SETTINGS = JSON.parse(`{
  "rates": {"EUR": 1, "USD": 0.92, "GBP": 1.17, "CHF": 1.04},
  "rules": [
    {"pattern": "salary|bonus", "account": "income:work"},
    {"pattern": "market|bakery|grocer", "account": "expenses:food:groceries", "tax": 7},
    {"pattern": "caf[eé]|pizz", "account": "expenses:food:dining", "tax": 19},
    {"pattern": "^(rail|taxi|air)", "account": "expenses:travel", "tax": 19},
    {"pattern": "power|water", "account": "expenses:home:utilities"},
    {"pattern": "books?|cinema", "account": "expenses:leisure", "tax": 7}
  ],
  "budgets": {"expenses:food": 5900000, "expenses:travel": 3500000, "expenses:leisure": 2600000}
}`);

function parseCsv(text) {
  const rows = [];
  let row = [];
  let field = "";
  let isQuoted = false;
  for (let i = 0; i < text.length; i++) {
    const character = text[i];
    if (isQuoted) {
      if (character !== '"') field += character;
      else if (text[i + 1] === '"') { field += character; i++; }
      else isQuoted = false;
    } else if (character === '"') {
      isQuoted = true;
    } else if (character === "," || character === "\n") {
      row.push(field);
      field = "";
      if (character === "\n") { rows.push(row); row = []; }
    } else {
      field += character;
    }
  }
  return rows;
}

function formatCsv(rows) {
  const quote = (field) => (field.includes(",") || field.includes('"') ? `"${field.replaceAll('"', '""')}"` : field);
  return rows.map((row) => row.map(quote).join(",") + "\n").join("");
}

const twoDigits = (n) => String(n).padStart(2, "0");

class Day {
  constructor(year, month, day) {
    const lengths = [31, year % 4 === 0 ? 29 : 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    if (month < 1 || month > 12 || day < 1 || day > lengths[month - 1]) throw new LedgerError("no such day", `${month}/${day}`);
    this.year = year; this.month = month; this.day = day;
  }
  toString() { return `${this.year}-${twoDigits(this.month)}-${twoDigits(this.day)}`; }
}

function parseDay(text) {
  const parts = text.includes("/") ? text.split("/") : text.split("-");
  if (parts.length !== 3 || !parts.every((part) => /^[0-9]+$/.test(part))) throw new LedgerError("bad date", text);
  if (text.includes("/")) parts.reverse();
  return new Day(Number(parts[0]), Number(parts[1]), Number(parts[2]));
}

const AMOUNT = /^(-?)([0-9,]+)\.([0-9]{2})$/;

function parseCents(text) {
  const found = AMOUNT.exec(text.trim());
  if (!found) throw new LedgerError("bad amount", text);
  const cents = Number(found[2].replaceAll(",", "")) * 100 + Number(found[3]);
  return found[1] === "-" ? -cents : cents;
}

function formatCents(cents) {
  let digits = String(Math.floor(Math.abs(cents) / 100));
  for (let end = digits.length - 3; end > 0; end -= 3) digits = `${digits.slice(0, end)},${digits.slice(end)}`;
  return `${cents < 0 ? "-" : ""}${digits}.${twoDigits(Math.abs(cents) % 100)}`;
}

class Account {
  constructor(name, parent) { this.name = name; this.parent = parent; this.children = []; this.balance = 0; }
  add(cents) { for (let account = this; account !== null; account = account.parent) account.balance += cents; }
  summary() {
    const summary = { name: this.name, balance: this.balance };
    if (this.children.length > 0) summary.children = this.children.map((child) => child.summary());
    return summary;
  }
}

class Transaction {
  constructor(day, payee) { this.day = day; this.payee = payee; this.postings = []; }
  post(account, cents) { this.postings.push({ account, cents }); }
  record() { return { date: this.day.toString(), payee: this.payee, postings: this.postings }; }
}

class Ledger {
  constructor(settings) {
    this.rates = settings.rates;
    this.rules = settings.rules.map((rule) => ({ pattern: new RegExp(rule.pattern), account: rule.account, tax: rule.tax ?? 0 }));
    this.accounts = new Map([["", new Account("", null)]]);
    this.seen = new Set();
    this.journal = [];
    this.problems = new Map();
  }
  account(name) {
    if (!this.accounts.has(name)) {
      const parent = this.account(name.slice(0, Math.max(0, name.lastIndexOf(":"))));
      this.accounts.set(name, new Account(name, parent));
      parent.children.push(this.accounts.get(name));
    }
    return this.accounts.get(name);
  }
  convert(cents, currency) {
    const rate = this.rates[currency];
    if (rate === undefined) throw new LedgerError("unknown currency", currency);
    return Math.trunc(cents * rate);
  }
  enter(bank, row) {
    for (const name of ["date", "payee", "amount"]) if (row[name] === undefined) throw new LedgerError("missing field", name);
    const transaction = new Transaction(parseDay(row.date), row.payee.trim());
    const cents = this.convert(parseCents(row.amount), (row.currency ?? "EUR").toUpperCase());
    const payee = transaction.payee.toLowerCase();
    const key = `${bank}|${transaction.day}|${payee}|${cents}`;
    if (this.seen.has(key)) throw new LedgerError("duplicate", key);
    this.seen.add(key);

    const rule = this.rules.find((rule) => rule.pattern.test(payee)) ?? { account: "expenses:other", tax: 0 };
    const tax = Math.trunc(cents * rule.tax / (100 + rule.tax));
    transaction.post(`assets:${bank}`, cents);
    transaction.post(rule.account, tax - cents);
    if (tax !== 0) transaction.post("expenses:tax", -tax);
    for (const posting of transaction.postings) this.account(posting.account).add(posting.cents);
    this.journal.push(transaction);
  }
  importRows(bank, rows) {
    for (const row of rows) {
      try {
        this.enter(bank, row);
      } catch (error) {
        if (!(error instanceof LedgerError)) throw error;
        this.problems.set(error.kind, (this.problems.get(error.kind) ?? 0) + 1);
      }
    }
  }
  importCsv(bank, text) {
    const rows = parseCsv(text);
    const headings = rows[0].map((heading) => heading.toLowerCase());
    this.importRows(bank, rows.slice(1).map((fields) => {
      const row = {};
      fields.forEach((field, i) => { if (field !== "") row[headings[i]] = field; });
      return row;
    }));
  }
  // Gives the month's journal and balances as JSON, and starts a new journal.
  closeMonth() {
    this.journal.sort((a, b) => a.day.day - b.day.day);
    const journal = this.journal.map((transaction) => transaction.record());
    this.journal = [];
    this.seen.clear();
    if (this.account("").balance !== 0) throw new Error("The books must balance.");
    return JSON.stringify({ journal, accounts: this.account("").summary() });
  }
}

// Reads a closed month back, and gives a table of its largest payees and the budgets that it broke.
function review(archive) {
  const byPayee = new Map();
  const spent = new Map();
  for (const record of JSON.parse(archive).journal) {
    byPayee.set(record.payee, (byPayee.get(record.payee) ?? 0) - record.postings[0].cents);
    for (const posting of record.postings) {
      const group = posting.account.split(":").slice(0, 2).join(":");
      spent.set(group, (spent.get(group) ?? 0) + posting.cents);
    }
  }
  const largest = [...byPayee].sort((a, b) => b[1] - a[1]).slice(0, 3);
  const lines = largest.map(([payee, cents]) => payee.padEnd(30, ".") + formatCents(cents).padStart(12));
  for (const [group, budget] of Object.entries(SETTINGS.budgets)) {
    if (spent.get(group) > budget) lines.push(`${group} is over by ${formatCents(spent.get(group) - budget)}`);
  }
  return lines;
}

const PAYEES = [
  "Corner Market", "Smith, Jones & Co", 'The "Daily" Bakery', "Café Central", "Pizza Express", "Rail Europe", " Taxi 24 ",
  "Air North", "City Power", "Water Board", "Old Books", "Cinema Rex", "Green Grocer", "Hardware, Tools", "Salary",
];
const CURRENCIES = ["EUR", "EUR", "EUR", "usd", "GBP", "CHF"];
const random = new Random(1494);

function statement(year, month) {
  const rows = [];
  while (rows.length < ROWS) {
    const day = twoDigits(1 + random.below(30));
    const payee = random.pick(PAYEES);
    const row = {
      date: random.below(3) === 0 ? `${day}/${twoDigits(month)}/${year}` : `${year}-${twoDigits(month)}-${day}`,
      payee: `${payee} #${random.below(9)}`,
      amount: formatCents(payee === "Salary" ? 100 + random.below(300000) : -100 - random.below(20000)),
      currency: random.pick(CURRENCIES),
    };
    const flaw = random.below(100);
    if (flaw === 0) row.date = "yesterday";
    else if (flaw === 1) row.amount = "n/a";
    else if (flaw === 2) row.currency = "XXX";
    else if (flaw === 3) row.payee = undefined;
    else if (flaw === 4) rows.push(row);
    rows.push(row);
  }
  return rows;
}

function main() {
  const ledger = new Ledger(SETTINGS);
  const headings = ["Date", "Payee", "Amount", "Currency"];
  let archived = 0;
  const reviews = [];
  for (let i = 0; i < MONTHS; i++) {
    const year = 2020 + Math.floor(i / 12);
    const month = 1 + i % 12;
    for (const bank of ["current", "savings"]) {
      const rows = statement(year, month).map((row) => headings.map((heading) => row[heading.toLowerCase()] ?? ""));
      ledger.importCsv(bank, formatCsv([headings, ...rows]));
    }
    ledger.importRows("card", JSON.parse(JSON.stringify(statement(year, month))));
    const archive = ledger.closeMonth();
    archived += archive.length;
    reviews.push(review(archive));
  }

  for (const line of reviews.at(-1)) console.log(line);
  for (const account of ledger.account("expenses").children) console.log(`${account.name} ${formatCents(account.balance)}`);
  for (const [kind, count] of ledger.problems) console.log(`${kind} ${count}`);
  console.log(`archived ${archived} reviewed ${reviews.reduce((total, lines) => total + lines.length, 0)}`);
}
main();
