// A stock exchange: matches simulated traders' orders by price and time, and keeps positions and price bars.
const TICKS = 200000;
const BAR_TICKS = 500;
const TRADERS = 60;
const POSITION_LIMIT = 4000;
const LISTINGS = { ACME: 5000, BOLT: 12000, CRUX: 2500, DYNE: 8000, ECHO: 30000, FERN: 4200 };

class Random {
  constructor(seed) { this.state = seed; }
  below(n) {
    this.state = this.state * 48271 % 2147483647;
    return this.state % n;
  }
  pick(items) { return items[this.below(items.length)]; }
}

const random = new Random(1602);
const BUY = 1;
const SELL = -1;
const sum = (numbers) => numbers.reduce((total, n) => total + n, 0);
const dollars = (cents) => (cents / 100).toFixed(2);

class Rejected extends Error {
  constructor(reason, detail) { super(`${reason}: ${detail}`); this.reason = reason; }
}

// Prices are in cents. A market order has no limit.
class Order {
  constructor(trader, symbol, side, quantity, limit = null) {
    this.id = null; this.trader = trader; this.symbol = symbol; this.side = side; this.remaining = quantity; this.limit = limit;
  }
  accepts(price) { return this.limit === null || (this.limit - price) * this.side >= 0; }
}

class Level {
  constructor(price) { this.price = price; this.orders = []; }
}

// The resting orders of one side, with the best price last.
class Ladder {
  constructor(side) { this.side = side; this.levels = []; }
  best() { return this.levels.at(-1); }
  search(price) {
    let low = 0;
    let high = this.levels.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.levels[middle].price - price) * this.side < 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
  add(order) {
    const at = this.search(order.limit);
    if (at === this.levels.length || this.levels[at].price !== order.limit) this.levels.splice(at, 0, new Level(order.limit));
    this.levels[at].orders.push(order);
  }
  remove(order) {
    const at = this.search(order.limit);
    const orders = this.levels[at].orders;
    orders.splice(orders.indexOf(order), 1);
    if (orders.length === 0) this.levels.splice(at, 1);
  }
  depth() { return sum(this.levels.flatMap((level) => level.orders).map((order) => order.remaining)); }
}

class Bar {
  constructor(period, price) {
    this.period = period; this.open = price; this.high = price; this.low = price; this.close = price; this.volume = 0;
  }
  add(price, quantity) {
    this.high = Math.max(this.high, price);
    this.low = Math.min(this.low, price);
    this.close = price;
    this.volume += quantity;
  }
  toString() { return [this.open, this.high, this.low, this.close].map(dollars).join("/"); }
}

class Book {
  constructor(symbol, price) {
    this.symbol = symbol;
    this.last = price;
    this.bids = new Ladder(BUY);
    this.asks = new Ladder(SELL);
    this.bars = [];
  }
  ladder(side) { return side === BUY ? this.bids : this.asks; }
  record(tick, price, quantity) {
    const period = Math.floor(tick / BAR_TICKS);
    if (this.bars.at(-1)?.period !== period) this.bars.push(new Bar(period, price));
    this.bars.at(-1).add(price, quantity);
    this.last = price;
  }
  average(count) {
    const recent = this.bars.slice(-count);
    if (recent.length === 0) return this.last;
    return sum(recent.map((bar) => bar.close)) / recent.length;
  }
}

class Exchange {
  constructor(listings) {
    this.books = new Map();
    for (const [symbol, price] of Object.entries(listings)) this.books.set(symbol, new Book(symbol, price));
    this.resting = new Map();
    this.tick = 0;
    this.accepted = 0;
    this.cancelled = 0;
    this.trades = 0;
    this.checksum = 0;
  }
  validate(order) {
    const book = this.books.get(order.symbol);
    if (!book) throw new Rejected("unknown symbol", order.symbol);
    if (order.remaining <= 0) throw new Rejected("bad quantity", order.remaining);
    if (order.limit === null) {
      if (!book.ladder(-order.side).best()) throw new Rejected("no liquidity", order.symbol);
    } else if (Math.abs(order.limit - book.last) * 10 > book.last) {
      throw new Rejected("outside price band", order.limit);
    }
    if (order.trader.position(order.symbol) * order.side + order.remaining > POSITION_LIMIT) {
      throw new Rejected("position limit", order.trader.name);
    }
    return book;
  }
  submit(order) {
    const book = this.validate(order);
    order.id = ++this.accepted;
    const opposite = book.ladder(-order.side);
    while (order.remaining > 0) {
      const level = opposite.best();
      if (!level || !order.accepts(level.price)) break;
      const other = level.orders[0];
      // Nobody may trade with themselves, so the older order gives way.
      if (other.trader === order.trader) this.cancel(other.id);
      else this.execute(book, order, other);
    }
    if (order.remaining > 0 && order.limit !== null) {
      book.ladder(order.side).add(order);
      this.resting.set(order.id, order);
      order.trader.working.push(order);
    }
  }
  execute(book, taker, maker) {
    const quantity = Math.min(taker.remaining, maker.remaining);
    for (const order of [taker, maker]) {
      order.remaining -= quantity;
      order.trader.settle(book.symbol, quantity * order.side, maker.limit);
    }
    if (maker.remaining === 0) this.withdraw(maker);
    book.record(this.tick, maker.limit, quantity);
    this.trades++;
    this.checksum = (this.checksum * 31 + maker.id + maker.limit * quantity) % 1000000007;
  }
  cancel(id) {
    const order = this.resting.get(id);
    if (!order) throw new Rejected("too late to cancel", id);
    this.withdraw(order);
    this.cancelled++;
  }
  withdraw(order) {
    this.books.get(order.symbol).ladder(order.side).remove(order);
    this.resting.delete(order.id);
    const working = order.trader.working;
    working.splice(working.indexOf(order), 1);
  }
}

class Trader {
  constructor(name) { this.name = name; this.cash = 0; this.positions = new Map(); this.working = []; }
  position(symbol) { return this.positions.get(symbol) ?? 0; }
  settle(symbol, shares, price) {
    this.positions.set(symbol, this.position(symbol) + shares);
    this.cash -= shares * price;
  }
  profit(exchange) {
    let total = this.cash;
    for (const [symbol, shares] of this.positions) total += shares * exchange.books.get(symbol).last;
    return total;
  }
}

// Quotes both sides, and leans its prices against what it holds.
class MarketMaker extends Trader {
  act(exchange, book) {
    for (const order of this.working.filter((order) => order.symbol === book.symbol)) exchange.cancel(order.id);
    const middle = book.last - Math.trunc(this.position(book.symbol) / 400);
    for (let step = 1; step < 4; step++) {
      for (const side of [BUY, SELL]) {
        const price = middle - side * (step * 3 + random.below(3));
        exchange.submit(new Order(this, book.symbol, side, step * 50, price));
      }
    }
  }
}

// Follows the trend with market orders, but trims a large position first.
class TrendFollower extends Trader {
  act(exchange, book) {
    let side = book.last > book.average(5) ? BUY : SELL;
    if (this.position(book.symbol) * side > POSITION_LIMIT * 0.9) side = -side;
    exchange.submit(new Order(this, book.symbol, side, 10 + random.below(410)));
  }
}

// Places patient orders, and sometimes mistypes one.
class Investor extends Trader {
  act(exchange, book) {
    if (this.working.length > 25) exchange.cancel(this.working[0].id);
    const side = random.below(2 * POSITION_LIMIT) - POSITION_LIMIT < this.position(book.symbol) ? SELL : BUY;
    const price = book.last + side * (12 - random.below(40));
    const order = new Order(this, book.symbol, side, 10 * (1 + random.below(30)), price);
    const slip = random.below(150);
    if (slip === 0) order.symbol = order.symbol.toLowerCase();
    else if (slip === 1) order.remaining = 0;
    else if (slip === 2) order.limit *= 10;
    exchange.submit(order);
    if (slip < 8) exchange.cancel(order.id);
  }
}

function main() {
  const exchange = new Exchange(LISTINGS);
  const books = [...exchange.books.values()];
  const kinds = [MarketMaker, TrendFollower, Investor, Investor, Investor];
  const traders = Array.from({ length: TRADERS }, (_, i) => new kinds[i % kinds.length](`trader${i}`));
  const rejections = new Map();
  for (let tick = 0; tick < TICKS; tick++) {
    exchange.tick = tick;
    try {
      random.pick(traders).act(exchange, random.pick(books));
    } catch (error) {
      if (!(error instanceof Rejected)) throw error;
      rejections.set(error.reason, (rejections.get(error.reason) ?? 0) + 1);
    }
  }

  for (const book of books) {
    const volume = sum(book.bars.map((bar) => bar.volume));
    console.log(`${book.symbol} ${book.bars.at(-1)} volume ${volume} depth ${book.bids.depth()}/${book.asks.depth()}`);
  }
  if (sum(traders.map((trader) => trader.profit(exchange))) !== 0) throw new Error("Profits must cancel out.");
  for (const trader of traders.toSorted((a, b) => b.profit(exchange) - a.profit(exchange)).slice(0, 3)) {
    console.log(`${trader.name} made ${dollars(trader.profit(exchange))}`);
  }
  for (const [reason, count] of rejections) console.log(`${reason} ${count}`);
  console.log(`accepted ${exchange.accepted} cancelled ${exchange.cancelled} resting ${exchange.resting.size}`);
  console.log(`trades ${exchange.trades} checksum ${exchange.checksum}`);
}
main();
