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
    const values = benchmarks.map((benchmark) => valueOn(benchmark, line, view.chosen));
    return [el("label.line", {}, box, swatch(line), el("span", {}, line.label)), ...values];
  });
  const headings = [["Stored results", "wide"], ...benchmarks.map(({ measure }) => [measure, "number"])];
  const more = view.leftOut > 0 && el("caption", {}, `${counted(view.leftOut, "more line")} match. Filter to see them.`);
  refill($("#values"), more, tableOf(headings, rows));
}

/** A link that chooses the step's commit, and takes the reader and the focus to its chart. */
function stepLink({ commit }, plot) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    plot.focus({ preventScroll: true });
    plot.parentElement.scrollIntoView();
  };
  const { subject, hash } = site.commits[commit];
  return keyed(`step ${commit}`, el("a", { href: address.with({ commits: shortHash(commit) }), onclick }, subject || hash));
}

function stepCells(change, { benchmark, plot }) {
  const hashOf = (commit) => el("span.hash", {}, site.commits[commit].hash.slice(0, 8));
  const tone = !change.blamed ? "dismissed" : change.worse ? "worse" : "better";
  const details = facts(
    hashOf(change.commit),
    change.span > 1 && `${change.drift ? "drift over" : "somewhere in"} ${change.span} commits up to this one`,
    change.remains,
    change.fixedBy !== null && ["fixed by ", hashOf(change.fixedBy)],
    change.accepted && `accepted: ${change.accepted}`,
    change.cause.length > 0 && `◇ ${change.cause.join(", ")}`,
    change.why && el("a", { href: change.why }, "Why?"),
  );
  return [
    el(`span.size.${tone}`, {}, `${stepMark(change)} ${change.size}`),
    statusOf(change),
    [stepLink(change, plot), el("p.facts", {}, details)],
    [swatch(change.line), change.line.label],
    [
      el("span.muted", {}, `${benchmark.measure} `),
      change.levels,
      change.basis && el("p.muted", {}, `${change.basis}; ${change.stored}`),
    ],
  ];
}

function showSteps(charts) {
  const rows = charts
    .flatMap((chart) => changesIn(view, chart.benchmark).map((change) => [change, chart]))
    .sort(([a], [b]) => b.commit - a.commit)
    .map((step) => stepCells(...step));
  $("#steps").hidden = !rows.length;
  refill($("#steps table"), tableOf([["Step"], ["Status"], ["Commit", "wide"], ["Line", "wide"], ["Values", "wide"]], rows));
}
