// What a chart marks along its top: steps, drifts and changes of machine or packages, and above those the tags that have room.
"use strict";

const ROW_PIXELS = 15;
const LETTER_PIXELS = 7.5;
const TAG_ROW = 3;
const TAG_GAP_PIXELS = 24;

const escaped = (text) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

/** The change to mark at each commit, the weightiest first. */
function markedChanges(benchmark, view) {
  const weight = (step) => (step.ratio ? Math.abs(Math.log(step.ratio)) : 1e3) + 1e4 * (step.status === "confirmed");
  const changes = changesIn(view, benchmark).filter(({ blamed }) => blamed).sort((a, b) => weight(b) - weight(a));
  return changes.filter((step, place) => changes.findIndex(({ seenAt }) => seenAt === step.seenAt) === place);
}

/** Each mark is {x, sign, text, variable}. A sign is always drawn. Its text goes beside it, or above it, if there is room.
 * A tag has no sign, and a row of its own. */
function labelsOf(marks, count, width) {
  const pixels = (x) => 32 + (x * (width - 64)) / Math.max(1, count - 1);
  const signs = marks.filter(({ sign }) => sign).map((mark) => ({ mark, row: 0, text: mark.sign }));
  const labels = [...signs];
  const reach = ({ text }) => (text.length * LETTER_PIXELS) / 2;
  const fits = (label, gap) =>
    labels.every(
      (other) =>
        other.mark === label.mark ||
        other.row !== label.row ||
        Math.abs(pixels(other.mark.x) - pixels(label.mark.x)) > reach(label) + reach(other) + gap,
    );
  for (const mark of marks.filter(({ text }) => text)) {
    const beside = { mark, row: 0, text: `${mark.sign} ${mark.text}`.trim() };
    const above = { mark, row: 1, text: mark.text };
    const sign = signs.find((label) => label.mark === mark);
    if (!sign) labels.push(...[{ ...above, row: TAG_ROW }].filter((tag) => fits(tag, TAG_GAP_PIXELS)));
    else if (fits(beside, 4)) sign.text = beside.text;
    else labels.push(...[above, { ...above, row: 2 }].filter((label) => fits(label, 4)).slice(0, 1));
  }
  return labels;
}

/** The roundest numbers first, then the newest. A tag whose commit has no point stands between its neighbours. */
function tagMarks({ commits, branch }) {
  const zeros = ({ text }) => text.match(/(\.0)*$/)[0].length;
  return branch.commits
    .filter((commit) => site.commits[commit].tags.length && commit >= commits[0] && commit <= commits.at(-1))
    .map((commit) => {
      const [tag] = site.commits[commit].tags;
      const next = commits.findIndex((each) => each >= commit);
      const text = tag.length > 20 ? `${tag.slice(0, 19)}…` : tag;
      return { x: commits[next] === commit ? next : next - 0.5, sign: "", text, variable: "--muted" };
    })
    .sort((a, b) => zeros(b) - zeros(a) || b.x - a.x);
}

/** The shapes and annotations of Plotly's layout, and how many rows of labels those take. */
function marksOf(benchmark, view, width) {
  const { commits, chosen } = view;
  const changes = markedChanges(benchmark, view);
  const steps = changes.map((step) => ({
    x: commits.indexOf(step.seenAt),
    sign: stepMark(step),
    text: step.drift ? `${step.size} drift` : step.size,
    variable: step.worse ? "--worse" : "--better",
  }));
  const others = commits
    .map((commit, x) => ({ x, sign: contextChangesAt(view, commit).length ? "◇" : "", text: "", variable: "--muted" }))
    .filter(({ x, sign }) => sign && !steps.some((step) => step.x === x));
  const labels = labelsOf([...steps, ...others, ...tagMarks(view)], commits.length, width);

  const across = (x0, x1) => ({ layer: "below", x0, x1, yref: "paper", y0: 0, y1: 1 });
  const rule = (x, line) => ({ type: "line", ...across(x, x), line });
  const stretch = ({ base, seenAt }) => across(commits.findIndex((commit) => commit >= base), commits.indexOf(seenAt));
  const shade = { type: "rect", fillcolor: colour("--worse", 0.07), line: { width: 0 } };
  const rows = [...new Set([0, ...labels.map(({ row }) => row)])].sort();
  return {
    rows: rows.length,
    shapes: [
      ...changes.filter(({ drift }) => drift).map((drift) => ({ ...shade, ...stretch(drift) })),
      ...(commits.includes(chosen) ? [rule(commits.indexOf(chosen), { color: colour("--accent", 0.13), width: 14 })] : []),
      ...labels
        .filter(({ row }) => row === 0 || row === TAG_ROW)
        .map(({ mark }) => rule(mark.x, { color: colour(mark.variable, mark.sign ? 0.6 : 0.25), width: 1, dash: "2px,3px" })),
    ],
    annotations: labels.map(({ mark, row, text }) => ({
      x: mark.x,
      y: 1,
      yref: "paper",
      xanchor: "center",
      yanchor: "bottom",
      yshift: rows.indexOf(row) * ROW_PIXELS,
      text: escaped(text),
      showarrow: false,
      font: { color: colour(mark.variable), size: 12 },
    })),
  };
}
