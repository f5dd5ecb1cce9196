// The benchmark page: filters, charts, the values at one commit, and the steps.
"use strict";

const RECENT = [200, 30];

let view;
let charts = []; // {benchmark, figure, plot, note}: the benchmark that the address names comes first

/** Reads the address afresh, since a second click can come before the page has been drawn again. */
function toggle(key, value) {
  const values = address.query.getAll(key);
  address.update({ [key]: values.includes(value) ? values.filter((each) => each !== value) : [...values, value] });
}

function filterChips({ key, label, values, labels, picked }) {
  const each = values.map((value, index) => ({
    label: labels[index] || "(empty)",
    on: picked.includes(value),
    pick: () => toggle(key, value),
  }));
  return chips(label, [{ label: "All", on: !picked.length, pick: () => address.update({ [key]: null }) }, ...each]);
}

function oneOf(key, label, values, current) {
  const choices = values.map((value) => ({
    label: value,
    on: value === current,
    pick: () => address.update({ [key]: value }),
  }));
  return values.length > 1 && chips(label, choices);
}

function rangeChips() {
  const { all, commits } = view;
  const latest = (label, count) => ({
    label,
    on: commits.length === count && commits.at(-1) === all.at(-1),
    pick: () => address.update({ from: count < all.length ? shortHash(all.at(-count)) : null, to: null }),
  });
  const choices = [
    latest(`All ${all.length}`, all.length),
    ...RECENT.filter((count) => count < all.length * 0.8).map((count) => latest(`Last ${count}`, count)),
  ];
  return (choices.length > 1 || commits.length < all.length) && chips("Commits", choices);
}

function showFilters() {
  const branches = site.branches.map(({ name }) => name);
  refill(
    $("#filters"),
    view.filters.map(filterChips),
    oneOf("branch", "Branch", branches, view.branch.name),
    rangeChips(),
    oneOf("scale", "Scale", ["linear", "log", "relative"], view.scale),
  );
}

function showValues() {
  refill(
    $("#chosen"),
    el("h3", {}, site.commits[view.chosen].subject || "Values"),
    commitFacts(view.chosen),
    contextChangesAt(view, view.chosen).map((text) => el("p.muted", {}, `◇ ${text}`)),
  );
  const rows = view.lines.map((line) => {
    const onchange = () => toggle("hide", line.id);
    const box = keyed(line.id, el("input", { type: "checkbox", checked: !line.hidden, onchange }));
    const value = ({ benchmark }) =>
      readingText(reading(benchmark.points[line.source.index]?.[view.chosen], line.case), benchmark.unit);
    return [el("label.line", {}, box, swatch(line), el("span", {}, line.label)), ...charts.map(value)];
  });
  const headings = [["Line"], ...charts.map(({ benchmark }) => [benchmark.measure, "number"])];
  const more = view.leftOut > 0 && el("caption", {}, `${counted(view.leftOut, "more line")} match. Filter to see them.`);
  refill($("#values"), more, tableOf(headings, rows));
}

function showSteps() {
  const rows = charts
    .flatMap(({ benchmark }) => changesIn(view, benchmark).map((change) => ({ ...change, benchmark })))
    .sort((a, b) => b.commit - a.commit)
    .map(({ benchmark, line, ...change }) => {
      const tone = !change.blamed ? "dismissed" : change.worse ? "worse" : "better";
      const { subject, hash } = site.commits[change.commit];
      const link = el("a", { href: address.with({ commits: shortHash(change.commit) }) }, subject || hash);
      const doubt = change.span > 1 && `${change.drift ? "drift over" : "somewhere in"} ${change.span} commits up to this one`;
      const levels = [change.before, change.after].map((value) => quantity(value, benchmark.unit)).join(" → ");
      return [
        el(`span.size.${tone}`, {}, `${stepMark(change)} ${change.size}`),
        [link, el("p.facts", {}, facts(el("span.hash", {}, hash.slice(0, 8)), doubt, change.remains))],
        [swatch(line), line.label],
        [el("span.muted", {}, `${benchmark.measure} `), levels],
        change.cause.length ? `◇ ${change.cause.join(", ")}` : el(`span.status.${change.status}`, {}, change.status),
      ];
    });
  $("#steps").hidden = !rows.length;
  refill($("#steps table"), tableOf([["Step"], ["Commit", "wide"], ["Line", "wide"], ["Values", "number"], ["Status"]], rows));
}

function moveChosen(event) {
  const place = view.commits.indexOf(view.chosen);
  const target = { ArrowLeft: place - 1, ArrowRight: place + 1, Home: 0, End: view.commits.length - 1 }[event.key];
  if (target === undefined || event.altKey || event.metaKey) return;
  event.preventDefault();
  if (view.commits[target] === undefined) return;
  view.chosen = view.commits[target]; // at once, for a key that repeats faster than the page draws
  address.update({ commits: shortHash(view.chosen) });
}

function zoom(range) {
  const commits = view.commits.filter((_, x) => x >= range["xaxis.range[0]"] && x <= range["xaxis.range[1]"]);
  if (commits.length > 1 && commits.length < view.commits.length) {
    address.update({ from: shortHash(commits[0]), to: shortHash(commits.at(-1)) });
  } else if ("xaxis.range[0]" in range) {
    drawCharts();
  }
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
  plot.on("plotly_click", ({ points }) => address.update({ commits: shortHash(view.commits[points[0].x]) }));
  plot.on("plotly_relayout", zoom);
}

function newChart(benchmark, isMain) {
  const ariaLabel = `${benchmark.title} over commits. The arrow keys choose the commit that the table shows.`;
  const plot = el("div.plot", { tabIndex: 0, role: "application", ariaLabel, onkeydown: moveChosen });
  const heading = el(isMain ? "b" : "a", {}, benchmark.measure);
  const note = el("span.muted");
  const figure = el("figure.panel", {}, el("figcaption", {}, heading, note), plot);
  return { benchmark, figure, plot, heading, note };
}

async function drawCharts() {
  await script("assets/plotly.min.js");
  if (!view?.commits.length) return;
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
  $("#source").hidden = !benchmark.code;
  $("#source pre").textContent = benchmark.code;
}

async function show() {
  site = await load("site");
  const index = site.benchmarks.findIndex(({ name }) => name === address.name);
  $("#unknown").hidden = index >= 0;
  $("#known").hidden = index < 0;
  view = null;
  if (index < 0) return;
  if (charts[0]?.benchmark.name !== address.name) await openBenchmark(index);

  view = viewOf(charts[0].benchmark, charts.map(({ benchmark }) => benchmark));
  $("#unmeasured").hidden = view.commits.length > 0;
  $("#measured").hidden = view.commits.length === 0;
  showFilters();
  if (!view.commits.length) return;
  showValues();
  showSteps();
  await drawCharts();
}

// One drawing at a time: each waits for data, and a later one must not overtake it.
let drawing = Promise.resolve();
const redraw = () => (drawing = drawing.catch(() => {}).then(show));
for (const event of ["hashchange", "themechange", "resize"]) addEventListener(event, redraw);
script("assets/plotly.min.js"); // the slowest to load, so it starts first
redraw();
