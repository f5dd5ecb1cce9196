// The compare page: two commits in one environment, or two environments at one commit.
"use strict";

const THRESHOLD = 1.05;
const SORTS = {
  benchmark: (row) => row.benchmark.title,
  base: (row) => row.base.value,
  head: (row) => row.head.value,
  ratio: (row) => row.ratio,
  verdict: (row) => row.verdict,
};

const TONES = { slower: "worse", higher: "worse", failed: "worse", faster: "better", lower: "better" };
const VERDICTS = [...Object.keys(TONES), "within noise", "same", "no ratio"];

let compared = { key: null, rows: [] };

async function pointsAt({ source, commit }) {
  const file = await load(`commits-${site.sources.indexOf(source)}-${Math.floor(commit / site.commitsPerFile)}`);
  return file[commit] ?? {};
}

const direction = (benchmark, isUp) => (benchmark.kind === "time" ? ["faster", "slower"] : ["lower", "higher"])[Number(isUp)];

function verdictOf(benchmark, base, head) {
  if (head.value === "failed") return "failed";
  if (!isNumber(base.value) || !isNumber(head.value)) return "no ratio";
  const [low, high] = [base, head].sort((a, b) => a.value - b.value);
  if (high.value - low.value <= Math.max((THRESHOLD - 1) * Math.abs(low.value), benchmark.tolerance)) return "same";
  if ((low.high ?? low.value) >= (high.low ?? high.value)) return "within noise";
  return direction(benchmark, high === head);
}

function ratioOf({ value: before }, { value: after }) {
  if (!isNumber(before) || !isNumber(after) || before < 0 || after < 0) return null;
  return before > 0 || after > 0 ? after / before : null;
}

/** The steps that the other pages show between exactly these two sides, turned round if the sides are. */
function stepsBetween(base, head) {
  const source = base.source === head.source && site.sources.indexOf(base.source);
  const steps = site.changes.filter((step) => step.source === source);
  const forward = steps.filter((step) => step.base === base.commit && step.commit === head.commit);
  const backward = steps.filter((step) => step.base === head.commit && step.commit === base.commit);
  return [...forward, ...backward.map((step) => ({ ...step, ratio: step.ratio && 1 / step.ratio, worse: !step.worse }))];
}

/** Where a case has a step, its ratio and its status are those of the step. */
function rowsOf(basePoints, headPoints, base, head) {
  const steps = stepsBetween(base, head);
  return site.benchmarks.flatMap((benchmark, number) =>
    casesOf(benchmark).flatMap(({ index, places, label }) => {
      const [before, after] = [basePoints, headPoints].map((points) => reading(points[number], index));
      if (before.value === null && after.value === null) return [];
      const query = new URLSearchParams([
        ...benchmark.params.map((param, axis) => [`p-${param.name}`, param.values[places[axis]]]),
        ...(base.source === head.source && site.sources.length > 1 ? Object.entries(sourceKeys(head.source)) : []),
        ["commits", shortHash(head.commit)],
      ]);
      const step = steps.find((each) => each.name === benchmark.name && each.case === index);
      const stored = ratioOf(before, after);
      const stepVerdict = step && (step.status === "noise" && !step.cause.length ? "same" : direction(benchmark, step.worse));
      return {
        benchmark,
        label,
        link: `benchmark.html#${encodeURIComponent(benchmark.name)}?${query}`,
        base: before,
        head: after,
        step,
        stored,
        ratio: step?.ratio || stored,
        verdict: stepVerdict ?? verdictOf(benchmark, before, after),
      };
    }),
  );
}

const ratioText = (ratio) => (ratio === Infinity ? "from 0" : ratio < 100 ? ratio.toFixed(2) : number(ratio));

function cellsOf({ benchmark, label, link, base, head, step, stored, ratio, verdict }) {
  const tone = TONES[verdict] ?? "muted";
  const sign = verdict === "failed" ? "✕ " : { worse: "▲ ", better: "▼ ", muted: "" }[tone];
  const reach = ratio === null ? 0 : Math.max(-1, Math.min(1, Math.log2(ratio))) * 50;
  const bar = el(`i.${tone}`, { style: `left: ${50 + Math.min(0, reach)}%; width: ${Math.abs(reach)}%` });
  const differs = step?.basis && stored !== null && ratioText(stored) !== ratioText(ratio);
  const known = step ?? (tone !== "muted" && verdict !== "failed" && { status: "unchecked", cause: [] });
  return [
    [
      el("a", { href: link }, dotted(benchmark.title)),
      label && el("p.muted", {}, label),
      differs && el("p.basis", {}, `Ratio: ${step.basis}. These two stored results alone give ${ratioText(stored)}.`),
    ],
    readingText(base, benchmark.unit),
    readingText(head, benchmark.unit),
    ratio !== null && el("div.ratio", {}, el("span.balance", { ariaHidden: "true" }, bar), el("b", {}, ratioText(ratio))),
    [el(`span.verdict.${tone}`, {}, sign + verdict), " ", known && statusOf(known)],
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
  const logs = rows.filter((row) => row.benchmark.kind === "time" && row.ratio).map((row) => Math.log(row.ratio));
  const mean = Math.exp(logs.reduce((sum, each) => sum + each, 0) / logs.length);
  const overall = Number.isFinite(mean) && `geometric mean of the times ${mean.toFixed(2)}`;
  refill($("#summary"), el("span.facts", {}, facts(counted(rows.length, "case"), ...tally, overall)));
}

function showRows() {
  const query = address.query;
  const sort = Object.hasOwn(SORTS, query.get("sort")) ? query.get("sort") : "ratio";
  const isText = (key) => key === "benchmark" || key === "verdict";
  const isAscending = query.has("order") ? query.get("order") === "up" : isText(sort);
  const found = compared.rows.filter((row) => matchesSearch(`${row.benchmark.name} ${row.benchmark.title} ${row.label}`));
  const picked = query.getAll("verdict").filter((verdict) => VERDICTS.includes(verdict));
  const shown = found.filter((row) => !picked.length || picked.includes(row.verdict));
  const isSortable = (row) => isText(sort) || isNumber(SORTS[sort](row));
  const compare = (a, b) => (isText(sort) ? a.localeCompare(b) : a === b ? 0 : a - b) * (isAscending ? 1 : -1);
  const sorted = shown.filter(isSortable).sort((a, b) => compare(SORTS[sort](a), SORTS[sort](b)));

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
    return "Each side was measured at another moment, so the ratios include the machine's drift.";
  }
  const precedes = (commit, side) => commit <= side.commit && sharesBranch(commit, side.commit);
  const contextChanges = Object.entries(base.source.contextChanges).filter(
    ([commit]) => precedes(Number(commit), base) !== precedes(Number(commit), head),
  );
  const gate = el("code", {}, `pixtrack gate ${shortHash(base.commit)} ${shortHash(head.commit)} ${base.source.options}`.trim());
  if (contextChanges.length) {
    return [`Between these commits: ${contextChanges.flatMap(([, texts]) => texts).join(", ")}. For the code alone, run `, gate];
  }
  return !base.source.paired && ["These results are unpaired, so the ratios include the machine's drift. To be sure, run ", gate];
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
    pick: () => address.update({ of: name, machine: null, env: null }),
  }));
  const impossible = { problem: `This site has no two ${mode} to compare.`, way: { of: null } };
  const { base, head, controls, problem, way } = possible.get(mode)?.() ?? impossible;
  const wayOut = el("button.chip", { type: "button", onclick: () => address.update(way) }, "Show the newest that has results");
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
