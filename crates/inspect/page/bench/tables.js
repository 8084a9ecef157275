// The verdicts, and the tables of figures.
/* global element, CRITERIA, formatBytes, formatTime, formatPercent */
/* exported verdictCards, settingsTable, overviewTable */

/**
 * @typedef {{heading: string, show: (setting: Setting) => string, verdict?: keyof Verdicts}} Measure
 */

/** @type {Measure[]} */
const MEASURES = [
  { heading: "Time", show: ({ median }) => formatTime(median.time_ns), verdict: "fastest" },
  { heading: "Peak memory", show: ({ median }) => formatBytes(median.peak_memory), verdict: "leanest" },
  {
    heading: "Longest pause",
    show: ({ median }) => formatTime(median.longest_pause_ns),
    verdict: "pauses_least",
  },
  { heading: "p99 pause", show: ({ median }) => formatTime(median.p99_pause_ns) },
  { heading: "Median pause", show: ({ median }) => formatTime(median.median_pause_ns) },
  { heading: "Pauses", show: ({ median }) => median.pauses.toLocaleString("en") },
  { heading: "Collector's share", show: ({ median }) => formatPercent(median.collector_ns / median.time_ns) },
];

/**
 * @param {Setting[]} settings
 * @param {Verdicts} verdicts
 * @returns {HTMLElement}
 */
function verdictCards(settings, verdicts) {
  const cards = element("div", "row");
  for (const { key, title, show } of CRITERIA) {
    const { options, median, is_default } = settings[verdicts[key].best];
    const heading = element("h3", "");
    heading.append(element("span", "", title), element("span", "", show(median)));
    const choice = element("p", "");
    choice.append(element("code", "", options), is_default ? " (the default)" : "");
    const [time, memory, pause] = CRITERIA.map((criterion) => criterion.show(median));
    const figures = element("p", "quiet", `${time}, ${memory}, longest pause ${pause}`);
    const card = element("div", "panel verdict");
    card.append(heading, choice, figures, element("p", "quiet", verdicts[key].remark));
    cards.append(card);
  }
  return cards;
}

/**
 * @param {Setting[]} settings
 * @param {Verdicts} verdicts
 * @returns {HTMLElement}
 */
function settingsTable(settings, verdicts) {
  const rows = settings.map((setting, index) => {
    const row = element("tr", setting.collector === settings[index - 1]?.collector ? "" : "first");
    row.append(element("th", "", `${setting.collector}, ${setting.limit}`));
    for (const { show, verdict } of MEASURES) {
      const { best = -1, ties = [] } = verdict ? verdicts[verdict] : {};
      if (index === best) row.append(element("td", "best", `* ${show(setting)}`));
      else if (ties.includes(index)) row.append(element("td", "tie", `~ ${show(setting)}`));
      else row.append(element("td", "", show(setting)));
    }
    return row;
  });
  const headings = ["Collector, limit", ...MEASURES.map(({ heading }) => heading)];
  const key =
    "* is the best, and ~ is within noise of it. Each collector's first limit is the least that works.";
  const panel = element("div", "panel settings");
  panel.append(element("h3", "", "Every setting"), tableOf(headings, rows), element("p", "quiet", key));
  return panel;
}

/**
 * @param {Program[]} programs
 * @returns {HTMLElement}
 */
function overviewTable(programs) {
  const rows = programs.map(({ name, settings, verdicts }, index) => {
    const link = element("a", "", name.replace(/.*[\\/]/, ""));
    link.setAttribute("href", `#program-${index + 1}`);
    const heading = element("th", "");
    heading.append(link);
    const row = element("tr", "first");
    row.append(heading);
    for (const { key, show } of CRITERIA) {
      if (!verdicts) {
        row.append(element("td", "quiet", "Failed"));
        continue;
      }
      const { best, ties } = verdicts[key];
      const { collector, limit, median } = settings[best];
      const cell = element("td", "", `${collector}, ${limit}: ${show(median)}`);
      if (ties.length > 0) cell.append(element("span", "quiet", ` (${ties.length} within noise)`));
      row.append(cell);
    }
    return row;
  });
  const panel = element("nav", "panel overview");
  panel.append(tableOf(["Program", ...CRITERIA.map(({ title }) => title)], rows));
  return panel;
}

/**
 * @param {string[]} headings
 * @param {HTMLElement[]} rows
 * @returns {HTMLElement}
 */
function tableOf(headings, rows) {
  const table = document.createElement("table");
  const headingRow = table.createTHead().insertRow();
  headingRow.append(...headings.map((heading) => element("th", "", heading)));
  table.createTBody().append(...rows);
  const scroller = element("div", "scroller");
  scroller.tabIndex = 0;
  scroller.append(table);
  return scroller;
}
