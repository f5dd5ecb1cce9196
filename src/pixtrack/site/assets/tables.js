// The tables under a benchmark's charts: the values at one commit, and the steps.
"use strict";

function showValues(benchmarks) {
  refill(
    $("#chosen"),
    el("h3", {}, site.commits[view.chosen].subject || "Values"),
    commitFacts(view.chosen),
    contextChangesAt(view, view.chosen).map((text) => el("p.muted", {}, `◇ ${text}`)),
  );
  const rows = view.lines.map((line) => {
    const onchange = () => address.toggle("hide", line.id);
    const box = keyed(line.id, el("input", { type: "checkbox", checked: !line.hidden, onchange }));
    const values = benchmarks.map((benchmark) => valueOn(benchmark, view, line, view.chosen));
    return [el("label.line", {}, box, swatch(line), el("span", {}, line.label)), ...values];
  });
  const headings = [["Stored results", "wide"], ...benchmarks.map(({ measure }) => [measure, "number"])];
  const more = view.leftOut > 0 && el("caption", {}, `${counted(view.leftOut, "more line")} match. Filter to see them.`);
  refill($("#values"), more, tableOf(headings, rows));
}

/** A link that chooses the step's commit, and takes the reader and the focus to its chart. */
function stepLink({ commit, upgrade }, plot) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    plot.focus({ preventScroll: true });
    plot.parentElement.scrollIntoView();
  };
  const { subject, hash } = site.commits[commit];
  return keyed(`step ${commit}`, el("a", { href: address.with({ commits: shortHash(commit) }), onclick }, upgrade || subject || hash));
}

function stepCells(step, { benchmark, plot }) {
  const hashOf = (commit) => el("span.hash", {}, site.commits[commit].hash.slice(0, 8));
  const tone = !step.blamed ? "dismissed" : step.worse ? "worse" : "better";
  const details = facts(
    hashOf(step.commit),
    step.span > 1 && !step.upgrade && `${step.drift ? "drift over" : "somewhere in"} ${step.span} commits up to this one`,
    step.remains,
    step.fixedBy !== null && ["fixed by ", hashOf(step.fixedBy)],
    step.accepted && `accepted: ${step.accepted}`,
    step.cause.length > 0 && !step.upgrade && `◇ ${step.cause.join(", ")}`,
    step.why && el("a", { href: step.why }, "Why?"),
  );
  return [
    el(`span.size.${tone}`, {}, `${stepMark(step)} ${step.size}`),
    statusOf(step),
    [stepLink(step, plot), el("p.facts", {}, details)],
    [swatch(step.line), step.line.label],
    [
      el("span.muted", {}, `${benchmark.measure} `),
      el("span.levels", {}, step.levels),
      step.basis && el("p.muted", {}, `${step.basis}; ${step.stored}`),
    ],
  ];
}

function showSteps(charts) {
  const rows = charts
    .flatMap((chart) => changesIn(view, chart.benchmark).map((step) => [step, chart]))
    .sort(([a], [b]) => b.commit - a.commit)
    .map((row) => stepCells(...row));
  const outside = charts.flatMap(({ benchmark }) => changesIn(view, benchmark, view.all)).length - rows.length;
  const widen = el("button.chip", { type: "button", onclick: showAll }, "Show all commits");
  const note = outside > 0 && el("caption", {}, `Outside the commits in view: ${counted(outside, "step")}. `, widen);
  $("#steps").hidden = !rows.length && !note;
  refill($("#steps table"), note, rows.length > 0 && tableOf([["Step"], ["Status"], ["Commit", "wide"], ["Line", "wide"], ["Values", "wide"]], rows));
}
