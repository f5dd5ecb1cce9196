// Which lines and commits the benchmark page shows, worked out from its address.
"use strict";

const MOST_LINES = 24;
const COLOURS = 8;
const SHAPES = [
  ["circle", "●", "○"],
  ["square", "■", "□"],
  ["diamond", "◆", "◇"],
  ["triangle-right", "▶", "▷"],
  ["star", "★", "☆"],
];

/** A filter's choices, and those that the address picks. Picking none means all. */
function filterOf(key, label, values, labels = values) {
  const picked = address.query.getAll(key).filter((value) => values.includes(value));
  return { key, label, values, labels, picked, admits: (value) => !picked.length || picked.includes(value) };
}

/** asv's links give a range, as OLD-NEW. */
const linkedCommit = (text) => findCommit(text) ?? findCommit(text?.split("-").at(-1));

/** What the address asks for and the view does not have, in words. */
function unmatchedIn(filters, branch) {
  return [...address.query].flatMap(([key, value]) => {
    const filter = filters.find((each) => each.key === key);
    if (filter) return filter.values.includes(value) ? [] : `${filter.label} ${value}`;
    if (key.startsWith("p-")) return `${key.slice(2)} ${value}`;
    if (key === "branch") return value === branch.name ? [] : `branch ${value}`;
    const isLost = ["commits", "from", "to"].includes(key) && value && !branch.commits.includes(linkedCommit(value));
    return isLost ? `commit ${value} on ${branch.name}` : [];
  });
}

function sourceFilter(key, label, sources, labelOf) {
  const choices = new Map(sources.map((source) => [source[key], labelOf(source)]));
  return filterOf(key, label, [...choices.keys()], [...choices.values()]);
}

/** A line's look follows from its place among all of the benchmark's lines, so that no filter changes it. */
function lookOf(place, paired) {
  const [shape, filled, open] = SHAPES[place % SHAPES.length];
  return {
    colour: `--series-${place % COLOURS}`,
    symbol: paired ? shape : `${shape}-open`,
    glyph: paired ? filled : open,
    dash: paired ? "solid" : "5px,3px",
  };
}

/** `family` holds the benchmark and those beside it, each with its points. */
function viewOf(benchmark, family) {
  const query = address.query;
  const measured = site.sources
    .map((source, index) => ({ ...source, index }))
    .filter((source) => family.some((member) => member.points[source.index]))
    .sort((a, b) => b.paired - a.paired);
  const params = benchmark.params.map((param) => filterOf(`p-${param.name}`, param.name, param.values, param.labels));
  const envs = sourceFilter("env", "Environment", measured, (source) => source.envLabel);
  const machines = sourceFilter("machine", "Machine", measured, (source) => source.machine);
  const sources = measured.filter((source) => envs.admits(source.env) && machines.admits(source.machine));

  const cases = casesOf(benchmark);
  const admitted = cases.filter(({ places }) => params.every((p, axis) => p.admits(p.values[places[axis]])));
  const matching = admitted.flatMap((each) =>
    sources.map((source) => {
      const id = `${source.index}.${each.index}`;
      return {
        id,
        source,
        case: each.index,
        label: [each.label, (measured.length > 1 || !each.label) && source.label].filter(Boolean).join(" · "),
        hidden: query.getAll("hide").includes(id),
        ...lookOf(measured.indexOf(source) * cases.length + each.index, source.paired),
      };
    }),
  );

  const linked = linkedCommit(query.get("commits"));
  const hasPoint = (commit) => sources.some(({ index }) => family.some((member) => member.points[index]?.[commit]));
  const branch =
    site.branches.find(({ name }) => name === query.get("branch")) ??
    site.branches.find(({ commits }) => commits.includes(linked)) ??
    site.branches.find(({ commits }) => commits.some(hasPoint)) ??
    site.branches[0];
  const all = branch.commits.filter(hasPoint);
  const [from, to] = [findCommit(query.get("from")) ?? 0, findCommit(query.get("to")) ?? Infinity];
  const within = all.filter((commit) => commit >= from && commit <= to);
  const commits = within.length ? within : all;
  const wanted = branch.commits.includes(linked) ? linked : commits.at(-1);
  const filters = [...params, envs, machines];
  const emptyRange = all.length > 0 && !within.length ? ["that range of commits"] : [];

  return {
    filters: filters.filter((filter) => filter.values.length > 1),
    unmatched: [...unmatchedIn(filters, branch), ...emptyRange],
    lines: matching.slice(0, MOST_LINES),
    leftOut: Math.max(0, matching.length - MOST_LINES),
    branch,
    all,
    commits,
    chosen: wanted < from ? commits[0] : wanted > to ? commits.at(-1) : wanted, // the table stays on the chart
    scale: ["log", "relative"].includes(query.get("scale")) ? query.get("scale") : "linear",
  };
}

/** A line's readings. Commits at which it was not measured are left out, so the line runs across them. */
function readingsOf(benchmark, line, commits) {
  const points = benchmark.points[line.source.index] ?? {};
  return commits.map((commit, x) => ({ x, ...reading(points[commit], line.case) })).filter((r) => r.value !== null);
}

/** The steps of `benchmark` on the lines that are shown, each with its line. */
function changesIn(view, benchmark, commits = view.commits) {
  const lines = new Map(view.lines.filter((line) => !line.hidden).map((line) => [line.id, line]));
  const onBranch = new Set(view.branch.commits);
  return site.changes
    .filter(({ name, commit }) => name === benchmark.name && onBranch.has(commit) && commit >= commits[0])
    .map((step) => ({
      ...step,
      line: lines.get(`${step.source}.${step.case}`),
      seenAt: commits.find((commit) => commit >= step.commit), // a bisected commit may have no result
    }))
    .filter((step) => step.line && step.seenAt !== undefined);
}

/** How the machine or the packages of the lines in view changed just before `commit`. */
function contextChangesAt(view, commit) {
  return [...new Set(view.lines.flatMap((line) => (line.hidden ? [] : (line.source.contextChanges[commit] ?? []))))];
}

/** A line's value at a commit, with its change on a relative scale. The others are measured against an anchor's. */
function valueOn(benchmark, view, line, commit) {
  const found = reading(benchmark.points[line.source.index]?.[commit], line.case);
  const first = view.scale === "relative" && readingsOf(benchmark, line, view.commits).find(({ value }) => isNumber(value));
  const title = "Every other commit was timed against this one";
  return [
    first?.value > 0 && isNumber(found.value) && [el("b", {}, change(found.value / first.value)), " "],
    readingText(found, benchmark.unit),
    site.anchors[`${line.id}.${benchmark.name}`] === commit && el("small.muted", { title }, " anchor"),
  ];
}

function stepMark({ up, status }) {
  return (status === "confirmed" ? "▼▲" : "▽△")[Number(up)];
}

function swatch(line) {
  return el("span.swatch", { style: `color: var(${line.colour})`, ariaHidden: "true" }, line.glyph);
}
