// Lays out the report: an overview if there are several programs, and then a section for each.
/* global byId, element, count, legend, verdictCards, settingsTable, overviewTable */
/* global tradeOffChart, pauseChart, utilisationChart, survivalChart, heapChart */

/** @type {Benchmark} */
const benchmark = JSON.parse(byId("benchmark").textContent ?? "");
/** A collector has one style in all programs. */
const COLLECTORS = [
  ...new Set(benchmark.programs.flatMap(({ settings }) => settings.map(({ collector }) => collector))),
];

/**
 * @param {Program} program
 * @param {number} index
 * @returns {HTMLElement}
 */
function programSection({ name, error, notes, settings, verdicts }, index) {
  const section = element("section", "program");
  section.id = `program-${index + 1}`;
  section.append(element("h2", "", name), ...notes.map((note) => element("p", "note", note)));
  if (!verdicts) {
    section.append(element("pre", "note", `It could not be measured.\n${error}`));
    return section;
  }
  const styled = settings.map((setting) => ({ ...setting, style: COLLECTORS.indexOf(setting.collector) }));
  section.append(
    verdictCards(settings, verdicts),
    tradeOffChart(styled),
    ...closeUp(styled),
    settingsTable(settings, verdicts),
  );
  return section;
}

/**
 * The charts of single runs, and the control that chooses their limit.
 * @param {Styled[]} settings
 * @returns {HTMLElement[]}
 */
function closeUp(settings) {
  const multiples = [...new Set(settings.map(({ multiple }) => multiple ?? Infinity))];
  multiples.sort((one, other) => one - other);
  const highest = settings.find(({ multiple }) => multiple === null)?.limit;
  const select = document.createElement("select");
  for (const multiple of multiples) {
    const name = { 1: "the least that works", Infinity: highest }[multiple];
    select.add(new Option(name ?? `${multiple} times the least`));
  }
  select.selectedIndex = multiples.length - 1;
  const question = element("label", "", "Each collector's median run, with the limit at");
  question.append(select);

  const choice = element("div", "choice");
  const key = element("div", "");
  choice.append(question, key);
  const details = element("div", "details");
  const update = () => {
    const chosen = settings.filter(
      ({ multiple }) => (multiple ?? Infinity) === multiples[select.selectedIndex],
    );
    key.replaceChildren(
      legend(chosen.map((it) => ({ style: it.style, name: `${it.collector}, ${it.limit}` }))),
    );
    const row = element("div", "row");
    row.append(pauseChart(chosen), utilisationChart(chosen));
    details.replaceChildren(row, heapChart(chosen), survivalChart(chosen));
  };
  select.addEventListener("change", update);
  update();
  return [choice, details];
}

function layOutReport() {
  const { version, command, runs, memory, programs } = benchmark;
  const measure = memory === "resident" ? "the whole process's resident size" : "the VM's footprint";
  const source = `Each figure is the median of ${count(runs, "run")} by vm ${version}.`;
  byId("command").textContent = command.join(" ");
  byId("method").textContent = `${source} Peak memory is ${measure}.`;
  if (programs.length > 1) byId("report").append(overviewTable(programs));
  byId("report").append(...programs.map(programSection));
}

layOutReport();
