// The benchmark page: filters, charts, the values at one commit, and the steps.
"use strict";

let view;
let charts = []; // as newChart makes them. The benchmark that the address names comes first

function filterChips({ key, label, values, labels, picked }) {
  const each = values.map((value, index) => ({
    label: labels[index] || "(empty)",
    key: index,
    on: picked.includes(value),
    pick: () => address.toggle(key, value),
  }));
  return chips(label, [{ label: "All", on: !picked.length, pick: () => address.update({ [key]: null }) }, ...each]);
}

/** `resets` are the keys that another choice would make meaningless. */
function oneOf(key, label, values, current, resets = {}) {
  const choices = values.map((value) => ({
    label: value,
    on: value === current,
    pick: () => address.update({ [key]: value, ...resets }),
  }));
  return values.length > 1 && chips(label, choices);
}

function showFilters() {
  const branches = site.branches.map(({ name }) => name);
  refill(
    $("#filters"),
    view.filters.map(filterChips),
    oneOf("branch", "Branch", branches, view.branch.name, { commits: null, from: null, to: null }),
    rangeChips(),
    oneOf("scale", "Scale", ["linear", "log", "relative"], view.scale),
  );
}

function newChart(benchmark, isMain) {
  const ariaLabel = `${benchmark.title} over commits. The arrow keys choose the commit that the table shows. Plus and minus zoom.`;
  const plot = el("div.plot", { tabIndex: 0, role: "application", ariaLabel, onkeydown: followKey });
  const heading = el(isMain ? "b" : "a", {}, benchmark.measure);
  const note = el("span.muted");
  const [absence, tooltip, band] = ["p.absence", "div.tooltip", "div.selection"].map((tag) => el(tag, { hidden: true }));
  const figure = el("figure.panel", {}, el("figcaption", {}, heading, note), plot, absence, tooltip, band);
  const chart = { benchmark, figure, plot, heading, note, absence, tooltip, band };
  followPointers(chart);
  return chart;
}

async function drawCharts() {
  await script("assets/plotly.min.js");
  for (const { benchmark, plot, heading, note, absence } of charts) {
    if (heading.matches("a")) heading.href = address.with({}, benchmark.name);
    plot.hidden = !view.lines.some((line) => readingsOf(benchmark, line, view.commits).length);
    showIfAny(absence, plot.hidden && "Not measured");
    const scale = plot.hidden ? null : await drawChart(plot, benchmark, view);
    const unit = !["seconds", "bytes", "unit"].includes(benchmark.unit) && benchmark.unit;
    const remark = { relative: "relative to each line's first value", log: "log scale" }[scale];
    const refusal = scale && scale !== view.scale && "linear, as not every value is above 0";
    const part = view.leftOut > 0 && `${view.lines.length} of ${view.lines.length + view.leftOut} lines; filter to see the others`;
    const hasCarried = view.lines.some((line) => readingsOf(benchmark, line, view.commits).some((each) => each.carriedFrom !== null));
    const carried = hasCarried && "a value without a marker is carried, not measured";
    note.textContent = [unit, benchmark.higherIsBetter && "higher is better", remark, refusal, carried, part].filter(Boolean).join(" · ");
  }
}

async function openBenchmark(index) {
  const order = [index, ...site.benchmarks[index].family.filter((each) => each !== index)];
  const family = await Promise.all(
    order.map(async (each) => ({ ...site.benchmarks[each], ...(await load(`benchmark-${each}`)) })),
  );
  const [benchmark] = family;
  for (const { plot } of charts) window.Plotly?.purge(plot);
  charts = family.map((member) => newChart(member, member === benchmark));
  refill($("#charts"), charts.map(({ figure }) => figure));
  refill($("#title"), dotted(benchmark.title));
  const cases = counted(casesOf(benchmark).length, "case");
  refill($("#about"), facts(benchmark.title !== benchmark.name && benchmark.name, cases, `${benchmark.higherIsBetter ? "higher" : "lower"} is better`));
  document.title = `${benchmark.title} · ${site.project} performance`;
  showSource(benchmark);
}

function showSource({ workload, code }) {
  const listing = (text) => el("pre.panel", { tabIndex: 0 }, text);
  const harness = () => el("details.fold", {}, el("summary", {}, "The harness that it inherits"), listing(code));
  $("#source").hidden = !workload && !code;
  refill($("#source > div"), workload ? [listing(workload), code && harness()] : listing(code));
}

async function show() {
  site = await load("site");
  const index = site.benchmarks.findIndex(({ name }) => name === address.name);
  $("#unknown").hidden = index >= 0;
  if (charts[0]?.benchmark.name !== address.name) {
    $("#known").hidden = true; // or the last benchmark's figures would stand under this one's address
    if (index < 0) return;
    await openBenchmark(index);
  }
  $("#known").hidden = false;

  const benchmarks = charts.map(({ benchmark }) => benchmark);
  view = viewOf(benchmarks[0], benchmarks);
  const lacking = view.unmatched.join("; ");
  showIfAny($("#unmatched"), lacking && `There are no results for ${lacking}. The page shows the rest of what the link asks for.`);
  $("#unmeasured").hidden = view.commits.length > 0;
  $("#measured").hidden = view.commits.length === 0;
  showFilters();
  if (!view.commits.length) return;
  showValues(benchmarks);
  showSteps(charts);
  await drawCharts();
}

// One drawing at a time: each waits for data, and a later one must not overtake it. One that has not begun yet serves
// all who ask meanwhile, as a held key does.
let drawing = Promise.resolve();
let isQueued = false;

function showInTurn() {
  if (isQueued) return drawing;
  isQueued = true;
  drawing = drawing.catch(() => {}).then(async () => {
    await new Promise((resolve) => setTimeout(resolve));
    isQueued = false;
    await show();
  });
  return drawing;
}

const redraw = () => attempt(showInTurn);
for (const event of ["hashchange", "themechange", "resize"]) addEventListener(event, redraw);
script("assets/plotly.min.js").catch(() => {}); // The slowest to load starts first. Drawing reports a failure.
redraw();
