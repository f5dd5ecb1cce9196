// One benchmark over commits, drawn with Plotly. Plotly reads a subset of HTML in every label, so it gets no
// text of the user's but tags, escaped. The legend and the tooltip are ordinary elements.
"use strict";

const MOST_MARKERS = 60;
const STRIP = { failed: 1, skipped: 0 };

/** A CSS colour variable in the current theme, as Plotly wants it. */
function colour(variable, opacity = 1) {
  const probe = $("#probe") ?? document.body.appendChild(el("i", { id: "probe", hidden: true }));
  probe.style.color = `var(${variable})`;
  return getComputedStyle(probe).color.replace("rgb(", "rgba(").replace(")", `, ${opacity})`);
}

const escaped = (text) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

/** A line's readings. Commits at which it was not measured are left out, so the line runs across them. */
function readingsOf(benchmark, line, commits) {
  const points = benchmark.points[line.source.index] ?? {};
  return commits.map((commit, x) => ({ x, ...reading(points[commit], line.case) })).filter((r) => r.value !== null);
}

/** The uncertainty: one closed outline for each unbroken stretch. */
function bandTrace(line, readings, scaled) {
  const stretches = [[]];
  for (const each of readings) {
    if (scaled(each.value) !== null && scaled(each.low) !== null) stretches.at(-1).push(each);
    else if (stretches.at(-1).length) stretches.push([]);
  }
  const outline = stretches.flatMap((stretch) => {
    const wide = stretch.length === 1 ? [-0.04, 0.04].map((dx) => ({ ...stretch[0], x: stretch[0].x + dx })) : stretch;
    return [...wide.map((r) => [r.x, r.high]), ...wide.map((r) => [r.x, r.low]).reverse(), [null, null]];
  });
  return {
    meta: { role: "band" },
    x: outline.map(([x]) => x),
    y: outline.map(([, y]) => scaled(y)),
    mode: "none",
    fill: "toself",
    fillcolor: colour(line.colour, 0.16),
    hoverinfo: "skip",
  };
}

function lineTrace(line, readings, scaled, withMarkers) {
  const color = colour(line.colour);
  return {
    meta: { role: "line", id: line.id },
    x: readings.map((each) => each.x),
    y: readings.map((each) => scaled(each.value)),
    mode: "lines+markers",
    line: { color, width: withMarkers ? 1.8 : 1.2, dash: line.dash },
    marker: { color, symbol: line.symbol, size: 7, line: { width: 0 }, maxdisplayed: withMarkers ? 0 : 12 },
    cliponaxis: false,
    hoverinfo: "none",
  };
}

/** Failed and skipped points have no value, so they stand in a strip of their own beneath the lines. */
function stripTraces(series) {
  const looks = { failed: ["x-thin", "--worse"], skipped: ["circle-open", "--muted"] };
  return Object.entries(looks).flatMap(([state, [symbol, variable]]) => {
    const x = [...new Set(series.flatMap(({ readings }) => readings.filter((r) => r.value === state).map((r) => r.x)))];
    const marker = { symbol, size: 8, color: colour(variable), line: { width: 1.8, color: colour(variable) } };
    const y = x.map(() => STRIP[state]);
    return x.length ? [{ meta: { role: state }, x, y, yaxis: "y2", mode: "markers", marker, hoverinfo: "none" }] : [];
  });
}

/** Vertical rules with a label on top: steps, changes of machine or packages, and tags. */
function marksOf(benchmark, view, width) {
  const largest = new Map();
  const weight = (change) => (change.ratio ? Math.abs(Math.log(change.ratio)) : 1e3) + 1e4 * (change.status === "confirmed");
  for (const change of changesIn(view, benchmark).filter(({ blamed }) => blamed)) {
    if (!largest.has(change.seenAt) || weight(change) > weight(largest.get(change.seenAt))) {
      largest.set(change.seenAt, change);
    }
  }
  const marks = view.commits.flatMap((commit, x) => {
    const change = largest.get(commit);
    const tag = site.commits[commit].tags[0];
    const text = change && (change.drift ? `${change.size} drift` : change.size);
    if (change) return { x, sign: stepMark(change), text, variable: change.worse ? "--worse" : "--better" };
    if (contextChangesAt(view, commit).length) return { x, sign: "◇", text: "", variable: "--muted" };
    return tag ? { x, sign: "", text: escaped(tag), variable: "--muted" } : [];
  });
  const room = (64 * view.commits.length) / width;
  const isCrowded = (mark, i) => mark.x - marks[i - 1]?.x < room || marks[i + 1]?.x - mark.x < room;
  return marks.map((mark, i) => ({ ...mark, label: isCrowded(mark, i) ? mark.sign : `${mark.sign} ${mark.text}` }));
}

function commitAxis(commits, width) {
  const stride = Math.ceil(commits.length / Math.max(2, Math.floor(width / 110)));
  const tickvals = commits.map((_, x) => x).filter((x) => (commits.length - 1 - x) % stride === 0);
  const margin = Math.max(0.25, (commits.length * 32) / width);
  return {
    range: [-margin, commits.length - 1 + margin],
    tickvals,
    ticktext: tickvals.map((x) => site.commits[commits[x]]).map((each) => `${each.hash.slice(0, 7)}<br>${day(each)}`),
    tickangle: 0,
    showgrid: false,
    zeroline: false,
    showline: true,
    linecolor: colour("--border"),
    ticks: "outside",
    tickcolor: colour("--border"),
  };
}

function drawChart(element, benchmark, view) {
  const width = element.clientWidth - 70;
  const series = view.lines
    .filter((line) => !line.hidden)
    .map((line) => ({ line, readings: readingsOf(benchmark, line, view.commits) }));
  const values = series.flatMap(({ readings }) => readings.map((each) => each.value).filter(isNumber));
  const largest = values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  // Zeros have no logarithm and nothing is relative to them, and a point must never just vanish.
  const scale = values.every((value) => value > 0) ? view.scale : "linear";
  const [unit, size] = scale === "relative" ? ["×", 1] : scaleFor(largest, benchmark.unit);

  const scaledFor = (readings) => {
    const divisor = scale === "relative" ? readings.find((each) => isNumber(each.value))?.value : size;
    return (value) => (isNumber(value) && (scale !== "log" || value > 0) ? value / divisor : null);
  };
  const strips = stripTraces(series);
  const traces = [
    ...series.map(({ line, readings }) => bandTrace(line, readings, scaledFor(readings))),
    ...series.map(({ line, readings }) => lineTrace(line, readings, scaledFor(readings), readings.length <= MOST_MARKERS)),
    ...strips,
  ];
  const marks = marksOf(benchmark, view, width);
  const rule = (x, line) => ({ type: "line", layer: "below", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line });
  const stripHeight = strips.length ? 34 / (element.clientHeight - 70) : 0;
  const layout = {
    margin: { l: 62, r: 8, t: 26, b: 44 },
    width: element.clientWidth,
    height: element.clientHeight,
    font: { family: getComputedStyle(element).fontFamily, size: 11, color: colour("--muted") },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    showlegend: false,
    hovermode: "closest",
    hoverdistance: 60,
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom", // a finger scrolls the page
    xaxis: { ...commitAxis(view.commits, width), anchor: strips.length ? "y2" : "y" },
    yaxis: {
      type: scale === "log" ? "log" : "linear",
      domain: [stripHeight * 1.3, 1],
      ...(largest ? { rangemode: scale === "linear" ? "tozero" : "normal" } : { range: [-0.1, 1], tickvals: [0] }),
      ticksuffix: `${unit && unit !== "×" ? " " : ""}${unit} `,
      exponentformat: "e",
      minorloglabels: "complete",
      nticks: element.clientHeight > 250 ? 8 : 4,
      fixedrange: true,
      automargin: true,
      gridcolor: colour("--grid"),
      zerolinecolor: colour("--grid"),
    },
    yaxis2: {
      domain: [0, stripHeight || 0.01],
      range: [-0.7, 1.5],
      tickvals: Object.values(STRIP),
      ticktext: Object.keys(STRIP).map((state) => `${state} `),
      fixedrange: true,
      showgrid: false,
      zeroline: false,
    },
    shapes: [
      rule(view.commits.indexOf(view.chosen), { color: colour("--accent", 0.13), width: 14 }),
      ...marks.map(({ x, variable }) => rule(x, { color: colour(variable, 0.6), width: 1, dash: "2px,3px" })),
    ],
    annotations: marks
      .filter(({ label }) => label)
      .map(({ x, label, variable }) => {
        const font = { color: colour(variable), size: 12 };
        return { x, y: 1, yref: "paper", yanchor: "bottom", text: label, showarrow: false, font };
      }),
  };
  const config = { displayModeBar: false, doubleClick: false, showTips: false, showAxisDragHandles: false };
  return Plotly.react(element, traces, layout, config).then(() => scale);
}

/** What the pointer is on: the commit, and the value there. `point` is Plotly's. */
function tooltipFor(benchmark, view, point) {
  const commit = view.commits[point.x];
  const { role, id } = point.data.meta;
  const at = (line) => reading(benchmark.points[line.source.index]?.[commit], line.case);
  const lines = view.lines.filter((line) => !line.hidden && (role === "line" ? line.id === id : at(line).value === role));
  return [
    el("b", {}, site.commits[commit].subject),
    commitFacts(commit),
    lines.slice(0, 4).map((line) => el("p", {}, swatch(line), line.label, ": ", readingText(at(line), benchmark.unit))),
    lines.length > 4 && el("p.muted", {}, `and ${lines.length - 4} more`),
    contextChangesAt(view, commit).map((text) => el("p.muted", {}, `◇ ${text}`)),
  ];
}
