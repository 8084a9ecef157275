// Records in maps, as parsed JSON gives them: filter orders, join them to customers, and group them.
"use strict";
let seed = 1;
/** @type {(bound: number) => number} */
function random(bound) {
  seed = seed * 48271 % 2147483647;
  return seed % bound;
}

/** @typedef {{id: string, region: string, discount: number}} Customer */
/** @typedef {{customer: string, product: string, quantity: number, price: number, paid: boolean}} Order */
/** @typedef {{key: string, count: number, total: number, largest: number}} Group */
const regions = ["north", "south", "east", "west", "centre"];
const products = ["tea", "jam", "bread", "milk", "rice", "salt", "oil", "soap"];

/** @type {(count: number) => Map<string, Customer>} */
function makeCustomers(count) {
  const customers = new Map();
  for (let i = 0; i < count; i++) {
    const id = `c${i}`;
    customers.set(id, { id, region: regions[random(5)], discount: random(4) * 5 });
  }
  return customers;
}

/** @type {(count: number, customerCount: number) => Order[]} */
function makeOrders(count, customerCount) {
  const orders = [];
  for (let i = 0; i < count; i++) {
    orders.push({
      customer: `c${random(customerCount)}`,
      product: products[random(8)],
      quantity: 1 + random(9),
      price: 50 + random(950),
      paid: random(10) > 0,
    });
  }
  return orders;
}

/** @type {(orders: Order[], customers: Map<string, Customer>, leastQuantity: number) => Group[]} */
function report(orders, customers, leastQuantity) {
  const lines = orders
    .filter((order) => order.paid && order.quantity >= leastQuantity)
    .map((order) => {
      const customer = customers.get(order.customer);
      const amount = Math.floor(order.quantity * order.price * (100 - customer.discount) / 100);
      return { region: customer.region, product: order.product, amount };
    });
  const groups = new Map();
  for (const line of lines) {
    const key = line.region + "/" + line.product;
    if (!groups.has(key)) groups.set(key, { key, count: 0, total: 0, largest: 0 });
    const group = groups.get(key);
    group.count++;
    group.total += line.amount;
    group.largest = Math.max(group.largest, line.amount);
  }
  return [...groups.values()].sort((a, b) => b.total - a.total);
}

const customers = makeCustomers(2000);
for (let month = 0; month < 8; month++) {
  const orders = makeOrders(20_000, 2000);
  let checksum = 0, best;
  for (let leastQuantity = 1; leastQuantity < 10; leastQuantity++) {
    [best] = report(orders, customers, leastQuantity);
    checksum += best.total + best.count + best.largest;
  }
  console.log(`${best.key} ${checksum}`);
}
