// The benchmark page: filters, charts, the values at one commit, and the steps.
"use strict";

let view;
let charts = []; // {benchmark, figure, plot, note}: the benchmark that the address names comes first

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

function listen({ benchmark, figure, plot }) {
  const tooltip = figure.appendChild(el("div.tooltip", { hidden: true }));
  plot.on("plotly_hover", ({ points, event }) => {
    refill(tooltip, tooltipFor(benchmark, view, points[0]));
    tooltip.hidden = false;
    const box = figure.getBoundingClientRect();
    const left = event.clientX - box.left - tooltip.offsetWidth / 2;
    tooltip.style.left = `${Math.max(0, Math.min(left, box.width - tooltip.offsetWidth))}px`;
    tooltip.style.top = `${event.clientY - box.top + 20}px`;
  });
  plot.on("plotly_unhover", () => (tooltip.hidden = true));
  followPointers(plot, figure.appendChild(el("div.selection", { hidden: true })));
}

function newChart(benchmark, isMain) {
  const ariaLabel = `${benchmark.title} over commits. The arrow keys choose the commit that the table shows. Plus and minus zoom.`;
  const plot = el("div.plot", { tabIndex: 0, role: "application", ariaLabel, onkeydown: followKey });
  const heading = el(isMain ? "b" : "a", {}, benchmark.measure);
  const note = el("span.muted");
  const figure = el("figure.panel", {}, el("figcaption", {}, heading, note), plot);
  return { benchmark, figure, plot, heading, note };
}

async function drawCharts() {
  await script("assets/plotly.min.js");
  for (const chart of charts) {
    const { benchmark, figure, plot, heading, note } = chart;
    const scale = await drawChart(plot, benchmark, view);
    const unit = !["seconds", "bytes", "unit"].includes(benchmark.unit) && benchmark.unit;
    const remark = { relative: "relative to each line's first value", log: "log scale" }[scale];
    const refusal = scale !== view.scale && "linear, as not every value is above 0";
    note.textContent = [unit, remark, refusal].filter(Boolean).join(" · ");
    if (heading.matches("a")) heading.href = address.with({}, benchmark.name);
    if (!figure.querySelector(".tooltip")) listen(chart);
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
  refill($("#about"), facts(benchmark.title !== benchmark.name && benchmark.name, cases, "lower is better"));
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

// One drawing at a time: each waits for data, and a later one must not overtake it.
let drawing = Promise.resolve();
const showInTurn = () => (drawing = drawing.catch(() => {}).then(show));
const redraw = () => attempt(showInTurn);
for (const event of ["hashchange", "themechange", "resize"]) addEventListener(event, redraw);
script("assets/plotly.min.js").catch(() => {}); // The slowest to load starts first. Drawing reports a failure.
redraw();
