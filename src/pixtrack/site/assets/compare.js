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

let rows = [];

const sourceKeys = (source, prefix = "") => ({ [`${prefix}machine`]: source.machine, [`${prefix}env`]: source.env });

const sharesBranch = (a, b) => site.branches.some(({ commits }) => commits.includes(a) && commits.includes(b));

function findSource(among, prefix = "") {
  const query = address.query;
  return among.find(({ machine, env }) => machine === query.get(`${prefix}machine`) && env === query.get(`${prefix}env`));
}

function commitAmong(commits, key, fallback) {
  const commit = findCommit(address.query.get(key));
  return commits.includes(commit) ? commit : fallback;
}

function picker(label, choices, current, text, changes) {
  const options = choices.map((each) => el("option", { selected: each === current }, text(each)));
  const onchange = ({ target }) => address.update(changes(choices[target.selectedIndex]));
  const select = keyed(label, el("select", { onchange, ariaLabel: label }, options));
  return el("label", {}, el("span", {}, label), select);
}

function commitPicker(label, key, commits, current) {
  const text = (index) => {
    const { hash, tags, subject } = site.commits[index];
    return [hash.slice(0, 8), ...tags.map((tag) => `(${tag})`), subject].join(" ");
  };
  return picker(label, commits.toReversed(), current, text, (commit) => ({ [key]: shortHash(commit) }));
}

function sourcePicker(label, prefix, sources, current) {
  return picker(label, sources, current, (source) => source.label, (source) => sourceKeys(source, prefix));
}

/** Each mode gives the two sides and the controls that choose them, or null if the results do not allow it. */
const MODES = {
  commits() {
    const sources = site.sources.filter(({ commits }) => commits.length > 1);
    if (!sources.length) return null;
    const source = findSource(sources) ?? sources.find(({ paired }) => paired) ?? sources[0];
    const { commits } = source;
    const main = new Set(site.branches[0].commits);
    const head = commitAmong(commits, "head", commits.findLast((commit) => main.has(commit)) ?? commits.at(-1));
    const earlier = commits.findLast((commit) => commit < head && sharesBranch(commit, head));
    const base = commitAmong(commits, "base", earlier ?? commits.find((commit) => commit !== head));
    return {
      base: { source, commit: base },
      head: { source, commit: head },
      controls: [
        commitPicker("Base", "base", commits, base),
        commitPicker("Head", "head", commits, head),
        sourcePicker("Measured in", "", sources, source),
      ],
    };
  },

  environments() {
    const holders = site.commits.map(() => []);
    for (const source of site.sources) for (const commit of source.commits) holders[commit].push(source);
    const commits = [...holders.keys()].filter((commit) => holders[commit].length > 1);
    if (!commits.length) return null;
    const commit = commitAmong(commits, "head", commits.at(-1));
    const sources = holders[commit];
    const base = findSource(sources, "base-") ?? sources[0];
    const others = sources.filter((source) => source !== base);
    const head = findSource(sources) ?? others.find(({ machine }) => machine === base.machine) ?? others[0];
    return {
      base: { source: base, commit },
      head: { source: head, commit },
      controls: [
        sourcePicker("Base", "base-", sources, base),
        sourcePicker("Head", "", sources, head),
        commitPicker("At commit", "head", commits, commit),
      ],
    };
  },
};

async function pointsAt({ source, commit }) {
  const file = await load(`commits-${site.sources.indexOf(source)}-${Math.floor(commit / site.commitsPerFile)}`);
  return file[commit] ?? {};
}

function verdictOf(base, head, isTime) {
  if (head.value === "failed") return "failed";
  if (!isNumber(base.value) || !isNumber(head.value)) return "no ratio";
  const [low, high] = [base, head].sort((a, b) => a.value - b.value);
  if (high.value - low.value <= (THRESHOLD - 1) * Math.abs(low.value)) return "same";
  if ((low.high ?? low.value) >= (high.low ?? high.value)) return "within noise";
  return (isTime ? ["faster", "slower"] : ["lower", "higher"])[Number(high === head)];
}

function rowsOf(basePoints, headPoints, head) {
  return site.benchmarks.flatMap((benchmark, number) =>
    casesOf(benchmark).flatMap(({ index, places, label }) => {
      const [before, after] = [basePoints, headPoints].map((points) => reading(points[number], index));
      if (before.value === null && after.value === null) return [];
      const hasRatio = before.value > 0 && isNumber(after.value) && after.value >= 0;
      const query = new URLSearchParams([
        ...benchmark.params.map((param, axis) => [`p-${param.name}`, param.values[places[axis]]]),
        ["commits", shortHash(head.commit)],
      ]);
      return {
        benchmark,
        label,
        link: `benchmark.html#${encodeURIComponent(benchmark.name)}?${query}`,
        base: before,
        head: after,
        ratio: hasRatio ? after.value / before.value : before.value === 0 && after.value > 0 ? Infinity : null,
        verdict: verdictOf(before, after, benchmark.kind === "time"),
      };
    }),
  );
}

const ratioText = (ratio) => (ratio === Infinity ? "from 0" : ratio < 100 ? ratio.toFixed(2) : number(ratio));

function cellsOf({ benchmark, label, link, base, head, ratio, verdict }) {
  const tone = { slower: "worse", higher: "worse", failed: "worse", faster: "better", lower: "better" }[verdict] ?? "muted";
  const sign = verdict === "failed" ? "✕ " : { worse: "▲ ", better: "▼ ", muted: "" }[tone];
  const reach = ratio === null ? 0 : Math.max(-1, Math.min(1, Math.log2(ratio))) * 50;
  const bar = el(`i.${tone}`, { style: `left: ${50 + Math.min(0, reach)}%; width: ${Math.abs(reach)}%` });
  return [
    [el("a", { href: link }, dotted(benchmark.title)), label && el("p.muted", {}, label)],
    readingText(base, benchmark.unit),
    readingText(head, benchmark.unit),
    ratio !== null && el("div.ratio", {}, el("span.balance", { ariaHidden: "true" }, bar), el("b", {}, ratioText(ratio))),
    el(`span.verdict.${tone}`, {}, sign + verdict),
  ];
}

function showRows() {
  const query = address.query;
  const sort = Object.hasOwn(SORTS, query.get("sort")) ? query.get("sort") : "ratio";
  const isText = (key) => key === "benchmark" || key === "verdict";
  const isAscending = query.has("order") ? query.get("order") === "up" : isText(sort);
  const shown = rows.filter((row) => matchesSearch(`${row.benchmark.name} ${row.benchmark.title} ${row.label}`));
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

  const tally = ["slower", "faster", "higher", "lower", "failed"]
    .map((verdict) => [shown.filter((row) => row.verdict === verdict).length, verdict])
    .flatMap(([count, verdict]) => (count ? `${count} ${verdict}` : []));
  const logs = shown.filter((row) => row.benchmark.kind === "time" && row.ratio).map((row) => Math.log(row.ratio));
  const mean = Math.exp(logs.reduce((sum, each) => sum + each, 0) / logs.length);
  const overall = Number.isFinite(mean) && `geometric mean of the times ${mean.toFixed(2)}`;
  refill($("#summary"), el("span.facts", {}, facts(counted(shown.length, "case"), ...tally, overall)));
}

function caveatFor(base, head) {
  if (base.source !== head.source) {
    return "Each side was measured at another moment, so the ratios include the machine's drift.";
  }
  const precedes = (commit, side) => commit <= side.commit && sharesBranch(commit, side.commit);
  const contextChanges = Object.entries(base.source.contextChanges).filter(
    ([commit]) => precedes(Number(commit), base) !== precedes(Number(commit), head),
  );
  const gate = el("code", {}, `pixtrack gate ${shortHash(base.commit)} ${shortHash(head.commit)}`);
  if (contextChanges.length) {
    return [`Between these commits: ${contextChanges.flatMap(([, texts]) => texts).join(", ")}. For the code alone, run `, gate];
  }
  return !base.source.paired && ["These results are unpaired, so the ratios include the machine's drift. To be sure, run ", gate];
}

async function show() {
  site = await load("site");
  const possible = Object.entries(MODES).map(([name, mode]) => [name, mode()]).filter(([, sides]) => sides);
  $("#nothing").hidden = possible.length > 0;
  $("#comparison").hidden = possible.length === 0;
  if (!possible.length) return;
  const [mode, { base, head, controls }] = possible.find(([name]) => name === address.query.get("of")) ?? possible[0];
  const choices = possible.map(([name]) => ({
    label: `Two ${name}`,
    on: name === mode,
    pick: () => address.update({ of: name, machine: null, env: null }),
  }));
  refill($("#mode"), possible.length > 1 && chips("Compare", choices));
  refill($("#sides"), controls);
  const caveat = caveatFor(base, head);
  $("#caveat").hidden = !caveat;
  refill($("#caveat"), caveat);

  const asked = location.hash;
  const points = await Promise.all([pointsAt(base), pointsAt(head)]);
  if (asked !== location.hash) return;
  rows = rowsOf(...points, head);
  showRows();
}

$("#search").value = address.query.get("search") ?? "";
$("#search").addEventListener("input", () => address.update({ search: $("#search").value || null }));
addEventListener("hashchange", show);
show();
