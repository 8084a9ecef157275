import assert from "node:assert/strict";
import { test } from "node:test";
import { parseSnapshotFromFile } from "v8-heapsnapshot";
import { program, scratch, vm, watching } from "./vm.mjs";

function snapshotOf(path) {
  const output = scratch("heapsnapshot");
  vm("heap", path, "--snapshot", output);
  return parseSnapshotFromFile(output);
}

const instances = (snapshot, name) =>
  snapshot.nodes.filter((node) => node.type === "object" && node.name === name);
const follow = (node, name) => node.out_edges.find((edge) => edge.name === name)?.to;

test("a snapshot holds the live instances, and no garbage", async () => {
  const snapshot = await snapshotOf(
    program(`
    class Leak {}
    var kept = [];
    for (var i in range(1000)) {
      var leak = Leak();
      if (i % 4 == 0) kept.push(leak);
    }`),
  );
  const leaks = instances(snapshot, "Leak");
  assert.equal(leaks.length, 250);
  assert.ok(leaks.every((leak) => leak.self_size > 0));
  assert.equal(new Set(snapshot.nodes.map((node) => node.id)).size, snapshot.nodes.length);

  const reached = new Set([snapshot.nodes[0]]);
  for (const node of reached) for (const edge of node.out_edges) reached.add(edge.to);
  assert.ok(leaks.every((leak) => reached.has(leak)));
});

test("a snapshot's edges carry the fields' names", async () => {
  const ring = instances(await snapshotOf(watching("cycle")), "Node");
  assert.equal(ring.length, 3);
  const second = follow(ring[0], "next");
  assert.notEqual(second.id, ring[0].id);
  assert.equal(follow(follow(second, "next"), "next").id, ring[0].id);
});
