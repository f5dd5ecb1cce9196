// What a chart marks along its top: steps and drifts first, then changes of machine or packages, then tags where there is room.
"use strict";

const ROW_PIXELS = 15;
const LETTER_PIXELS = 7.5;
const TAG_GAP_PIXELS = 60;

const escaped = (text) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

/** The change to mark at each commit, the weightiest first. */
function markedChanges(benchmark, view) {
  const weight = (change) => (change.ratio ? Math.abs(Math.log(change.ratio)) : 1e3) + 1e4 * (change.status === "confirmed");
  const changes = changesIn(view, benchmark).filter(({ blamed }) => blamed).sort((a, b) => weight(b) - weight(a));
  return changes.filter((change, place) => changes.findIndex(({ seenAt }) => seenAt === change.seenAt) === place);
}

/** Each mark is {x, sign, text, variable}. A sign is always drawn. Its text goes beside it, or above it, if there is room. */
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
    if (!sign) labels.push(...(fits(beside, TAG_GAP_PIXELS) ? [beside] : []));
    else if (fits(beside, 4)) sign.text = beside.text;
    else if (fits(above, 4)) labels.push(above);
  }
  return labels;
}

/** The shapes and annotations of Plotly's layout. */
function marksOf(benchmark, view, width) {
  const { commits, chosen } = view;
  const changes = markedChanges(benchmark, view);
  const steps = changes.map((change) => ({
    x: commits.indexOf(change.seenAt),
    sign: stepMark(change),
    text: change.drift ? `${change.size} drift` : change.size,
    variable: change.worse ? "--worse" : "--better",
  }));
  const others = commits.flatMap((commit, x) => {
    if (steps.some((step) => step.x === x)) return [];
    if (contextChangesAt(view, commit).length) return { x, sign: "◇", text: "", variable: "--muted" };
    const tag = site.commits[commit].tags[0];
    return tag ? { x, sign: "", text: tag.length > 20 ? `${tag.slice(0, 19)}…` : tag, variable: "--muted" } : [];
  });
  const labels = labelsOf([...steps, ...others.reverse()], commits.length, width);

  const across = (x0, x1) => ({ layer: "below", x0, x1, yref: "paper", y0: 0, y1: 1 });
  const rule = (x, line) => ({ type: "line", ...across(x, x), line });
  const stretch = ({ base, seenAt }) => across(commits.findIndex((commit) => commit >= base), commits.indexOf(seenAt));
  const shade = { type: "rect", fillcolor: colour("--worse", 0.07), line: { width: 0 } };
  return {
    shapes: [
      ...changes.filter(({ drift }) => drift).map((drift) => ({ ...shade, ...stretch(drift) })),
      ...(commits.includes(chosen) ? [rule(commits.indexOf(chosen), { color: colour("--accent", 0.13), width: 14 })] : []),
      ...labels
        .filter(({ row }) => row === 0)
        .map(({ mark }) => rule(mark.x, { color: colour(mark.variable, mark.sign ? 0.6 : 0.25), width: 1, dash: "2px,3px" })),
    ],
    annotations: labels.map(({ mark, row, text }) => ({
      x: mark.x,
      y: 1,
      yref: "paper",
      xanchor: "center",
      yanchor: "bottom",
      yshift: row * ROW_PIXELS,
      text: escaped(text),
      showarrow: false,
      font: { color: colour(mark.variable), size: 12 },
    })),
  };
}
