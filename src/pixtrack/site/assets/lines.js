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

/** What the address asks for and the view does not have, in words. */
function unmatchedIn(filters, branch) {
  const isOnBranch = (hash) => branch.commits.includes(findCommit(hash));
  return [...address.query].flatMap(([key, value]) => {
    const filter = filters.find((each) => each.key === key);
    if (filter) return filter.values.includes(value) ? [] : `${filter.label} ${value}`;
    if (key.startsWith("p-")) return `${key.slice(2)} ${value}`;
    if (key === "branch") return value === branch.name ? [] : `branch ${value}`;
    const hash = ["commits", "from", "to"].includes(key) && value.split("-").at(-1);
    return hash && !isOnBranch(hash) ? `commit ${hash} on ${branch.name}` : [];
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

  // asv's links give a range as commits=OLD-NEW.
  const linked = findCommit(query.get("commits")?.split("-").at(-1));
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
    chosen: branch.commits.includes(linked) ? linked : commits.at(-1),
    scale: ["log", "relative"].includes(query.get("scale")) ? query.get("scale") : "linear",
  };
}

/** The steps of `benchmark` on the lines in view, each with its line. */
function changesIn(view, benchmark) {
  const lines = new Map(view.lines.filter((line) => !line.hidden).map((line) => [line.id, line]));
  const onBranch = new Set(view.branch.commits);
  return site.changes
    .filter(({ name, commit }) => name === benchmark.name && onBranch.has(commit) && commit >= view.commits[0])
    .map((change) => ({
      ...change,
      line: lines.get(`${change.source}.${change.case}`),
      seenAt: view.commits.find((commit) => commit >= change.commit), // a bisected commit may have no result
    }))
    .filter((change) => change.line && change.seenAt !== undefined);
}

/** How the machine or the packages of the lines in view changed just before `commit`. */
function contextChangesAt(view, commit) {
  return [...new Set(view.lines.flatMap((line) => (line.hidden ? [] : (line.source.contextChanges[commit] ?? []))))];
}

/** A line's value at a commit. That of its anchor is what the others are measured against. */
function valueOn(benchmark, line, commit) {
  const text = readingText(reading(benchmark.points[line.source.index]?.[commit], line.case), benchmark.unit);
  const title = "Every other commit was timed against this one";
  return [text, site.anchors[`${line.id}.${benchmark.name}`] === commit && el("small.muted", { title }, " anchor")];
}

function stepMark({ worse, status }) {
  return (status === "confirmed" ? "▼▲" : "▽△")[Number(worse)];
}

function swatch(line) {
  return el("span.swatch", { style: `color: var(${line.colour})`, ariaHidden: "true" }, line.glyph);
}
