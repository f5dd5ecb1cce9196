// One benchmark over commits, drawn with Plotly. Plotly reads a subset of HTML in every label, so it gets no
// text of the user's but tags, escaped. The legend and the tooltip are ordinary elements.
"use strict";

const MOST_MARKERS = 60;
const MOST_IN_TOOLTIP = 3;
const STRIP = { failed: 1, skipped: 0 };

/** A CSS colour variable in the current theme, as Plotly wants it. */
function colour(variable, opacity = 1) {
  const probe = $("#probe") ?? document.body.appendChild(el("i", { id: "probe", hidden: true }));
  probe.style.color = `var(${variable})`;
  return getComputedStyle(probe).color.replace("rgb(", "rgba(").replace(")", `, ${opacity})`);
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
  };
}

/** A carried value lies on the line, and has no marker. */
function lineTrace(line, readings, scaled) {
  const color = colour(line.colour);
  const measured = readings.filter((each) => each.carriedFrom === null);
  const withMarkers = measured.length <= MOST_MARKERS;
  const size = measured.length === readings.length ? 7 : readings.map((each) => (each.carriedFrom === null ? 7 : 0));
  return {
    meta: { role: "line", id: line.id },
    x: readings.map((each) => each.x),
    y: readings.map((each) => scaled(each.value)),
    mode: "lines+markers",
    line: { color, width: withMarkers ? 1.8 : 1.2, dash: line.dash },
    marker: { color, symbol: line.symbol, size, opacity: 1, line: { width: 0 }, maxdisplayed: withMarkers ? 0 : 12 },
    cliponaxis: false,
  };
}

/** Failed and skipped points have no value, so they stand in a strip of their own beneath the lines. */
function stripTraces(series) {
  const looks = { failed: ["x-thin", "--worse"], skipped: ["circle-open", "--muted"] };
  return Object.entries(looks).flatMap(([state, [symbol, variable]]) => {
    const x = [...new Set(series.flatMap(({ readings }) => readings.filter((r) => r.value === state).map((r) => r.x)))];
    const marker = { symbol, size: 8, color: colour(variable), line: { width: 1.8, color: colour(variable) } };
    const y = x.map(() => STRIP[state]);
    return x.length ? [{ meta: { role: state }, x, y, yaxis: "y2", mode: "markers", marker }] : [];
  });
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

/** Over a wide range, Plotly would leave the unit off every tick but the powers of ten. */
function logTicks(low, high, isPlain, suffix) {
  if (!(high > 4 * low)) return { tickmode: "auto" };
  const decades = Math.log10(high / low);
  const digits = decades < 1.3 ? [1, 1.5, 2, 3, 5, 7] : decades < 3 ? [1, 2, 5] : [1];
  const tickvals = [];
  for (let power = Math.floor(Math.log10(low)) - 1; power <= Math.log10(high) + 1; power += Math.ceil(decades / 8)) {
    tickvals.push(...digits.map((digit) => Number(`${digit}e${power}`)));
  }
  const text = (value) => (isPlain ? value.toLocaleString("en", { maximumSignificantDigits: 2 }) : value.toExponential());
  return { tickmode: "array", tickvals, ticktext: tickvals.map((value) => text(value) + suffix) };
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
  const smallest = values.reduce((least, value) => Math.min(least, value), largest);
  const typical = scale === "log" ? Math.sqrt(smallest * largest) : largest;
  const [unit, size] = scale === "relative" ? ["", 1] : scaleFor(typical, benchmark.unit);
  const suffix = unit ? ` ${unit} ` : " ";
  const isPlain = Boolean(unit) || !typical || (typical >= 1e-3 && typical < 1e6); // or else every tick has an exponent

  const scaledFor = (readings) => {
    const divisor = scale === "relative" ? readings.find((each) => isNumber(each.value))?.value : size;
    return (value) => (isNumber(value) && (scale !== "log" || value > 0) ? value / divisor - (scale === "relative") : null);
  };
  const strips = stripTraces(series);
  const traces = [
    ...series.map(({ line, readings }) => bandTrace(line, readings, scaledFor(readings))),
    ...series.map(({ line, readings }) => lineTrace(line, readings, scaledFor(readings))),
    ...strips,
  ];
  const stripHeight = strips.length ? 34 / (element.clientHeight - 70) : 0;
  const marks = marksOf(benchmark, view, width);
  const layout = {
    margin: { l: 62, r: 8, t: marks.rows * ROW_PIXELS + 6, b: 44 },
    width: element.clientWidth,
    height: element.clientHeight,
    font: { family: getComputedStyle(element).fontFamily, size: 11, color: colour("--muted") },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    showlegend: false,
    hovermode: false, // zoom.js follows the pointer, and a finger too
    dragmode: false,
    xaxis: { ...commitAxis(view.commits, width), anchor: strips.length ? "y2" : "y" },
    yaxis: {
      type: scale === "log" ? "log" : "linear",
      domain: [stripHeight * 1.3, 1],
      ...(largest ? { rangemode: scale === "linear" ? "tozero" : "normal" } : { range: [-0.1, 1], tickvals: values.length ? [0] : [] }),
      ticksuffix: suffix,
      tickformat: scale === "relative" ? "+,.1~%" : isPlain ? ",.4~r" : ".3~e",
      ...(scale === "log" && logTicks(smallest / size, largest / size, isPlain, suffix)),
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
    shapes: marks.shapes,
    annotations: marks.annotations,
  };
  const config = { displayModeBar: false, doubleClick: false, showTips: false, showAxisDragHandles: false };
  return Plotly.react(element, traces, layout, config).then(() => scale);
}

/** A commit, and the values there of the lines nearest to `height`, which is in the page's pixels. */
function tooltipFor({ benchmark, plot }, view, commit, height) {
  const { top, bottom } = plot.querySelector(".nsewdrag").getBoundingClientRect();
  const { range, type } = plot.layout.yaxis;
  const pointed = range[0] + ((bottom - height) / (bottom - top)) * (range[1] - range[0]);
  const distance = (line) => {
    const trace = plot.data.find(({ meta }) => meta.id === line.id);
    const y = trace?.y[trace.x.indexOf(view.commits.indexOf(commit))];
    return isNumber(y) ? Math.abs((type === "log" ? Math.log10(y) : y) - pointed) : Number.MAX_VALUE;
  };
  const lines = view.lines.filter((line) => !line.hidden).sort((a, b) => distance(a) - distance(b));
  return [
    el("b", {}, site.commits[commit].subject),
    commitFacts(commit),
    lines.slice(0, MOST_IN_TOOLTIP).map((line) => el("p", {}, swatch(line), line.label, ": ", valueOn(benchmark, view, line, commit))),
    lines.length > MOST_IN_TOOLTIP && el("p.muted", {}, `and ${lines.length - MOST_IN_TOOLTIP} more`),
    contextChangesAt(view, commit).map((text) => el("p.muted", {}, `◇ ${text}`)),
  ];
}
