// The compare page: two commits in one environment, or two environments at one commit.
"use strict";

const SORTS = {
  benchmark: (row) => row.benchmark.title,
  base: (row) => row.base.value,
  head: (row) => row.head.value,
  change: (row) => (row.benchmark.higherIsBetter && row.ratio !== null ? 1 / row.ratio : row.ratio),
  verdict: (row) => row.verdict,
};

const TONES = { slower: "worse", worse: "worse", failed: "worse", faster: "better", better: "better" };
const VERDICTS = [...Object.keys(TONES), "within noise", "same", "no ratio"];
const LEAST_NET_STEP = 1.03; // Steps that come to less than this have taken each other back.

let compared = { key: null, rows: [] };

async function pointsAt({ source, commit }) {
  const file = await load(`commits-${site.sources.indexOf(source)}-${Math.floor(commit / site.commitsPerFile)}`);
  return file[commit] ?? {};
}

function direction({ kind, higherIsBetter }, isUp) {
  return (kind === "time" ? ["faster", "slower"] : ["better", "worse"])[Number(isUp !== higherIsBetter)];
}

function ratioOf({ value: before }, { value: after }) {
  if (!isNumber(before) || !isNumber(after) || before < 0 || after < 0) return null;
  return before > 0 || after > 0 ? after / before : null;
}

/** The steps that the other pages show between the two sides, turned round if the sides are. */
function stepsBetween(base, head) {
  const [old, recent] = [base.commit, head.commit].sort((a, b) => a - b);
  const branch = branchCommits().find((commits) => commits.has(old) && commits.has(recent));
  const source = base.source === head.source && site.sources.indexOf(base.source);
  return site.changes
    .filter((step) => step.source === source && branch?.has(step.commit) && step.commit <= recent)
    .filter((step) => (step.drift ? step.base >= old : step.commit > old && step.base < step.commit)) // An upgrade may have no point yet.
    .sort((a, b) => a.commit - b.commit)
    .map((step) => ({ ...step, isWhole: step.base === old && step.commit === recent }))
    .map((step) => (base.commit === old ? step : { ...step, ratio: step.ratio && 1 / step.ratio, up: !step.up }));
}

/** A judgement is {verdict, why}, with the `step` whose status it has, and a `ratio` if that is not the stored one. */
function byValues(benchmark, index, base, head) {
  if (head.value === "failed") return { verdict: "failed" };
  if (!isNumber(base.value) || !isNumber(head.value)) return { verdict: "no ratio" };
  const [low, high] = [base, head].sort((a, b) => a.value - b.value);
  const [gap, threshold] = [high.value - low.value, benchmark.thresholds[index]];
  if (!gap && [base, head].some((side) => isNumber(side.carriedFrom))) return { verdict: "same", why: "The change does not reach it." };
  if (gap <= threshold * Math.abs(low.value)) {
    return { verdict: "same", why: gap > 0.01 * Math.abs(low.value) && `No step, and within the threshold of ${number(100 * threshold)}%.` };
  }
  if (gap <= benchmark.tolerance) return { verdict: "same", why: "Within the benchmark's tolerance." };
  if ((low.high ?? low.value) >= (high.low ?? high.value)) return { verdict: "within noise", why: "The two intervals overlap." };
  return { verdict: direction(benchmark, high === head), step: { status: "unchecked", cause: [] } };
}

/** Null where the steps do not settle it. */
function bySteps(benchmark, steps, stored) {
  const [step] = steps;
  if (steps.length === 1 && step.isWhole) {
    const ratio = step.ratio || stored;
    const differs = step.basis && stored !== null && change(stored) !== change(ratio);
    const why = [step.upgrade && `${step.upgrade}.`, differs && `Change: ${step.basis}. These two stored results alone give ${change(stored)}.`];
    const verdict = step.status === "noise" && !step.cause.length ? "same" : direction(benchmark, step.up);
    return { verdict, step, ratio, why: why.filter(Boolean).join(" ") };
  }
  const real = steps.filter(({ blamed, cause }) => blamed || cause.length);
  const net = real.reduce((product, { ratio, up }) => product * (ratio ?? (up ? Infinity : 0)), 1);
  const isOneWay = real.every(({ up }) => up === real[0].up);
  const agrees = stored !== null && stored !== 1 && stored > 1 === net > 1;
  if (!real.length || !agrees || !(isOneWay || Math.max(net, 1 / net) > LEAST_NET_STEP)) return null;
  const leading = real.filter(({ up }) => up === net > 1);
  return { verdict: direction(benchmark, net > 1), step: leading.find(({ status }) => status === "confirmed") ?? leading[0], why: stepsText(real) };
}

function stepsText(steps) {
  const text = (step) => `${step.ratio === null ? step.size : change(step.ratio)} ${step.drift ? "up to" : "at"} ${shortHash(step.commit).slice(0, 8)}`;
  const named = steps.slice(0, 3).map((step) => text(step) + (step.upgrade ? ` (${step.upgrade})` : ""));
  return `${steps.length > 1 ? "Steps" : "Step"} between them: ${named.join(", ")}${steps.length > 3 ? ` and ${steps.length - 3} more` : ""}.`;
}

function rowsOf(basePoints, headPoints, base, head) {
  const between = stepsBetween(base, head);
  return site.benchmarks.flatMap((benchmark, number) =>
    casesOf(benchmark).flatMap(({ index, places, label }) => {
      const [before, after] = [basePoints, headPoints].map((points) => reading(points[number], index));
      if (before.value === null && after.value === null) return [];
      const query = new URLSearchParams([
        ...benchmark.params.map((param, axis) => [`p-${param.name}`, param.values[places[axis]]]),
        ...(base.source === head.source && site.sources.length > 1 ? Object.entries(sourceKeys(head.source)) : []),
        ["commits", shortHash(head.commit)],
      ]);
      const steps = between.filter((step) => step.name === benchmark.name && step.case === index);
      const ratio = ratioOf(before, after);
      const blamed = steps.filter((step) => step.blamed);
      const judgement = bySteps(benchmark, steps, ratio) ?? { ...byValues(benchmark, index, before, after), ...(blamed.length && ratio !== null && { why: stepsText(blamed) }) };
      const link = `benchmark.html#${encodeURIComponent(benchmark.name)}?${query}`;
      return { benchmark, label, link, base: before, head: after, ratio, ...judgement };
    }),
  );
}

function cellsOf({ benchmark, label, link, base, head, step, ratio, verdict, why }) {
  const tone = TONES[verdict] ?? "muted";
  const isUp = (tone === "worse") !== benchmark.higherIsBetter;
  const sign = verdict === "failed" ? "✕ " : tone === "muted" ? "" : isUp ? "▲ " : "▼ ";
  const reach = ratio === null ? 0 : Math.max(-1, Math.min(1, Math.log2(ratio))) * 50;
  const bar = el(`i.${tone}`, { style: `left: ${50 + Math.min(0, reach)}%; width: ${Math.abs(reach)}%` });
  const about = [label, benchmark.higherIsBetter && "higher is better"].filter(Boolean).join(" · ");
  return [
    [el("a", { href: link }, dotted(benchmark.title)), about && el("p.muted", {}, about), why && el("p.basis", {}, why)],
    readingText(base, benchmark.unit),
    readingText(head, benchmark.unit),
    ratio !== null && el("div.ratio", {}, el("span.balance", { ariaHidden: "true" }, bar), el("b", {}, change(ratio))),
    [el(`span.verdict.${tone}`, {}, sign + verdict), " ", step && statusOf(step)],
  ];
}

function showVerdicts(rows, picked) {
  const each = VERDICTS.map((verdict) => [verdict, rows.filter((row) => row.verdict === verdict).length])
    .filter(([verdict, count]) => count || picked.includes(verdict))
    .map(([verdict, count]) => ({
      label: `${verdict} ${count}`,
      key: verdict,
      on: picked.includes(verdict),
      pick: () => address.toggle("verdict", verdict),
    }));
  const all = { label: "All", on: !picked.length, pick: () => address.update({ verdict: null }) };
  refill($("#verdicts"), chips("Verdict", [all, ...each]));
}

function showSummary(rows) {
  const tally = Object.keys(TONES).map((verdict) => {
    const some = rows.filter((row) => row.verdict === verdict);
    const confirmed = some.filter((row) => row.step?.status === "confirmed").length;
    const status = !confirmed ? "unchecked" : confirmed < some.length ? `${confirmed} confirmed` : "confirmed";
    return some.length > 0 && `${some.length} ${verdict}${verdict === "failed" ? "" : ` (${status})`}`;
  });
  const logs = rows.filter((row) => row.benchmark.unit === "seconds").map((row) => Math.log(row.ratio)).filter(Number.isFinite);
  const mean = Math.exp(logs.reduce((sum, each) => sum + each, 0) / logs.length);
  const which = logs.length < rows.length ? `the ${counted(logs.length, "case")} with a time on both sides` : "their times";
  const overall = logs.length > 0 && `${change(mean)} as the geometric mean of ${which}`;
  refill($("#summary"), el("span.facts", {}, facts(counted(rows.length, "case"), ...tally, overall)));
}

function showRows() {
  const query = address.query;
  const sort = Object.hasOwn(SORTS, query.get("sort")) ? query.get("sort") : "change";
  const isText = (key) => key === "benchmark" || key === "verdict";
  const isAscending = query.has("order") ? query.get("order") === "up" : isText(sort);
  const found = compared.rows.filter((row) => matchesSearch(`${row.benchmark.name} ${row.benchmark.title} ${row.label}`));
  const picked = query.getAll("verdict").filter((verdict) => VERDICTS.includes(verdict));
  const shown = found.filter((row) => !picked.length || picked.includes(row.verdict));
  const isSortable = (row) => isText(sort) || isNumber(SORTS[sort](row));
  const compare = (a, b) => (isText(sort) ? a.localeCompare(b) : a === b ? 0 : a - b) * (isAscending ? 1 : -1);
  const byUnit = (a, b) => (sort === "base" || sort === "head") && b.benchmark.unit.localeCompare(a.benchmark.unit);
  const sorted = shown.filter(isSortable).sort((a, b) => byUnit(a, b) || compare(SORTS[sort](a), SORTS[sort](b)));

  const headings = Object.keys(SORTS).map((key) => {
    const onclick = () => address.update({ sort: key, order: key === sort ? (isAscending ? "down" : "up") : null });
    const ariaSort = key === sort ? (isAscending ? "ascending" : "descending") : "none";
    const className = { benchmark: "wide", verdict: "" }[key] ?? "number";
    return el("th", { scope: "col", ariaSort, className }, keyed(key, el("button", { type: "button", onclick }, key)));
  });
  const nothing = !shown.length && el("caption", {}, "No case matches.");
  refill($("#ratios"), nothing, tableOf(headings, [...sorted, ...shown.filter((row) => !isSortable(row))].map(cellsOf)));
  showVerdicts(found, picked);
  showSummary(shown);
}

function caveatFor(base, head) {
  if (base.source !== head.source) {
    return "Each side was measured at another moment, so the changes include the machine's drift.";
  }
  const precedes = (commit, side) => commit <= side.commit && sharesBranch(commit, side.commit);
  const contextChanges = Object.entries(base.source.contextChanges).filter(
    ([commit]) => precedes(Number(commit), base) !== precedes(Number(commit), head),
  );
  const gate = el("code", {}, `pixtrack gate ${shortHash(base.commit)} ${shortHash(head.commit)} ${base.source.options}`.trim());
  if (contextChanges.length) {
    return [`Between these commits: ${contextChanges.flatMap(([, texts]) => texts).join(", ")}. For the code alone, run `, gate];
  }
  return !base.source.paired && ["These results are unpaired, so the changes include the machine's drift. To be sure, run ", gate];
}

async function show() {
  site = await load("site");
  const possible = modes();
  $("#nothing").hidden = possible.size > 0;
  $("#comparison").hidden = possible.size === 0;
  if (!possible.size) return;
  const mode = address.query.get("of") ?? [...possible.keys()][0];
  const choices = [...possible.keys()].map((name) => ({
    label: `Two ${name}`,
    on: name === mode,
    pick: () => name !== mode && address.update({ of: name, machine: null, env: null }),
  }));
  const impossible = { problem: `This site has no two ${mode} to compare.`, way: { of: null } };
  const { base, head, controls, problem, way, wayLabel = "Show the newest that has results" } = possible.get(mode)?.() ?? impossible;
  const wayOut = el("button.chip", { type: "button", onclick: () => address.update(way) }, wayLabel);
  refill($("#mode"), possible.size > 1 && chips("Compare", choices));
  showIfAny($("#sides"), controls);
  showIfAny($("#unmatched"), problem && [`${problem} `, wayOut]);
  showIfAny($("#caveat"), !problem && caveatFor(base, head));
  restoreSearch();

  const key = !problem && [base, head].map(({ source, commit }) => [site.sources.indexOf(source), commit]).join();
  if (key !== compared.key) {
    $("#figures").hidden = true; // They belong to other sides, and these may never load.
    if (problem) return;
    const asked = location.hash;
    const points = await Promise.all([pointsAt(base), pointsAt(head)]);
    if (asked !== location.hash) return;
    compared = { key, rows: rowsOf(...points, base, head) };
  }
  showRows();
  $("#figures").hidden = false;
}

$("#search").addEventListener("input", () => address.update({ search: $("#search").value || null }));
addEventListener("hashchange", () => attempt(show));
attempt(show);
