// The report of `vm bench`. One small benchmark serves every test.
import assert from "node:assert/strict";
import { readFileSync, renameSync } from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { page, shown } from "./browser.mjs";
import { program, scratch, vm } from "./vm.mjs";

const MARKUP = "<img src=x onerror=alert(1)><!--";
let report;

function makeReport() {
  const [html, json, ring] = ["html", "json", `${MARKUP}.lox`].map(scratch);
  const source = `
    var ring = List.filled(500, nil);
    for (var i in range(4000)) ring[i % 500] = List.filled(100, i);
    print clock();`;
  renameSync(program(source), ring);
  const failing = program(`throw "</script>${MARKUP}";`);
  const run = () => vm("bench", ring, failing, "--runs", "2", "--jit", "off", "-o", html, "-o", json);
  assert.throws(run, { status: 70 });
  return { html, data: JSON.parse(readFileSync(json, "utf8")) };
}

async function openReport(width) {
  report ??= makeReport();
  await page.setViewportSize({ width, height: 800 });
  await page.goto(pathToFileURL(report.html).href);
  await page.waitForSelector(".heap .curve", { state: "attached" });
  return report.data.programs[0];
}

test("a benchmark's report draws what its JSON holds, and a program's text stays text", async () => {
  const { name, settings, verdicts } = await openReport(1280);
  const highest = settings.filter(({ multiple }) => multiple === null);
  assert.equal(await page.textContent("#program-1 h2"), name);
  assert.match(await page.textContent("#program-1 .note"), /outputs differ/);
  assert.ok((await page.textContent("#program-2 .note")).includes(`</script>${MARKUP}`));
  assert.equal(await shown("img"), 0);
  assert.equal(await shown(".overview tbody tr"), 2);
  assert.deepEqual(
    await page.locator(".verdict code").allTextContents(),
    Object.values(verdicts).map(({ best }) => settings[best].options),
  );
  assert.equal(await shown(".settings tbody tr"), settings.length);
  assert.equal(await shown(".trade-off .plot .marker"), settings.length);
  assert.equal(await shown(".heap .plot"), highest.length);

  await page.selectOption("#program-1 select", { index: 0 });
  await page.waitForSelector(".heap .curve", { state: "attached" });
  const least = settings.filter(({ multiple }) => multiple === 1);
  for (const [chart, field] of [
    [".pauses", "pauses"],
    [".utilisation", "utilisation"],
    [".survival", "minor_survival"],
    [".heap", "heap"],
  ]) {
    const curves = page.locator(`${chart} .curve:not(.dashed)`);
    assert.deepEqual(
      await curves.evaluateAll((all) => all.map((curve) => curve.points.length)),
      least.map(({ timeline }) => timeline[field].length),
    );
  }
});

test("a benchmark's report fits a phone, with all of each chart inside its frame", async () => {
  await openReport(360);
  const strays = await page.evaluate(() => {
    const root = document.documentElement;
    const isOutside = (node) => {
      const [own, frame] = [node, node.closest("svg")].map((it) => it.getBoundingClientRect());
      const margins = [own.left - frame.left, frame.right - own.right, frame.bottom - own.bottom];
      return margins.some((margin) => margin < -2);
    };
    const outside = [...document.querySelectorAll(".plot text, .plot .marker")].filter(isOutside);
    return { overflow: root.scrollWidth - root.clientWidth, outside: outside.map((it) => it.outerHTML) };
  });
  assert.deepEqual(strays, { overflow: 0, outside: [] });
});
