// The site's index, and its values, cases and commits as people read them. Numbers match model/quantity.py.
"use strict";

let site; // data/site.js, set by each page before it draws

const isNumber = (value) => typeof value === "number";
const counted = (amount, noun) => `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;
const day = (commit) => new Date(commit.date).toISOString().slice(0, 10);
const shortHash = (commit) => site.commits[commit].hash.slice(0, 12);

function number(value) {
  const size = Math.abs(value);
  if (size >= 999999.5 || (size > 0 && size < 1e-3)) return value.toExponential(2);
  return size >= 99.95 ? Number(value.toFixed(0)).toLocaleString("en") : String(Number(value.toPrecision(3)));
}

/** The multiple of `unit` that suits `value`, as [name, size]. */
function scaleFor(value, unit) {
  if (!Object.hasOwn(site.scales, unit)) return ["", 1];
  return site.scales[unit].find(([, size]) => Math.abs(value) >= 0.9995 * size) ?? site.scales[unit].at(-1);
}

function quantity(value, unit) {
  const [name, size] = scaleFor(value, unit);
  if (!name) return number(value);
  const amount = Math.abs(value / size);
  const decimals = name === "B" || amount >= 99.95 ? 0 : amount >= 9.995 ? 1 : 2;
  return `${(value / size).toFixed(decimals)} ${name}`;
}

/** A ratio of new over old: a percentage, or a factor where that would pass three digits. */
function change(ratio) {
  if (ratio === Infinity) return "from 0";
  if (ratio >= 10.995) return `${ratio >= 999.5 ? ratio.toExponential(2) : ratio.toFixed(ratio >= 99.95 ? 0 : 1)}x`;
  const size = Math.abs(ratio - 1);
  const percent = (100 * size).toFixed(size < 0.9995 ? 1 : 0);
  return `${ratio < 1 && Number(percent) ? "-" : "+"}${percent}%`;
}

/** One case of a stored point, as {value, low, high, carriedFrom}. The value is a number, "failed", "skipped" or null. */
function reading(point, index) {
  const [value, low, high, carriedFrom] = [0, 1, 2, 3].map((part) => point?.[part]?.[index] ?? null);
  return { value, low, high, carriedFrom };
}

/** An interval of no width was never measured, and is not shown. */
function readingText({ value, low, high, carriedFrom }, unit) {
  if (value === "failed") return el("span.worse", {}, "✕ failed");
  if (value === "skipped") return el("span.muted", {}, "○ skipped");
  if (value === null) return el("span.muted", {}, "not measured");
  if (isNumber(carriedFrom)) {
    const title = "Not measured here: the benchmark reaches nothing that has changed since";
    return el("span", {}, quantity(value, unit), el("small.muted", { title }, ` carried from ${site.commits[carriedFrom].hash.slice(0, 8)}`));
  }
  const spread = low < high && value ? `±${Number(((50 * (high - low)) / Math.abs(value)).toPrecision(2))}%` : "";
  return el("span", {}, quantity(value, unit), spread && el("small.muted", {}, ` ${spread}`));
}

/** In asv's order. Each is {index, places, label}, where `places` gives each parameter's value by its position. */
function casesOf(benchmark) {
  const combine = (heads, param) => heads.flatMap((head) => param.values.map((_, place) => [...head, place]));
  return benchmark.params.reduce(combine, [[]]).map((places, index) => ({
    index,
    places,
    label: benchmark.params.map((param, axis) => `${param.name}=${param.labels[places[axis]]}`).join(", "),
  }));
}

/** The commit with that tag, or the one whose hash starts so, or null. */
function findCommit(start) {
  const tagged = site.commits.findIndex(({ tags }) => tags.includes(start));
  if (tagged >= 0) return tagged;
  const fits = ({ hash }) => start && hash.startsWith(start.toLowerCase());
  const index = site.commits.findIndex(fits);
  return index >= 0 && index === site.commits.findLastIndex(fits) ? index : null;
}

/** What is known of a step, as the overview says it. */
function statusOf({ cause, status, upgrade }) {
  return cause.length && !upgrade ? el("span.status", {}, "not the commit") : el(`span.status.${status}`, {}, status);
}

/** Shows `tooltip` under a pointer, or over a finger, and within the width of its parent. */
function placeTooltip(tooltip, { clientX, clientY, pointerType }) {
  tooltip.hidden = false;
  const box = tooltip.parentElement.getBoundingClientRect();
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const isAbove = clientY > height + 28 && (pointerType === "touch" || clientY + 20 + height > innerHeight);
  tooltip.style.left = `${Math.max(0, Math.min(clientX - box.left - width / 2, box.width - width))}px`;
  tooltip.style.top = `${clientY - box.top + (isAbove ? -height - 24 : 20)}px`;
}

/** A dotted name that may wrap after each dot. */
const dotted = (name) => name.split(".").map((part, index) => [index > 0 && [".", el("wbr")], part]);

const facts = (...items) => items.filter(Boolean).map((item) => el("span", {}, item));

function commitFacts(index) {
  const commit = site.commits[index];
  const hash = commit.hash.slice(0, 8);
  const link = site.commitUrl ? el("a.hash", { href: site.commitUrl + commit.hash }, hash) : el("span.hash", {}, hash);
  return el("p.facts", {}, facts(link, commit.tags.join(", "), commit.author, day(commit)));
}

/** A table's contents. Headings are [content, class] or ready cells; a column takes its heading's class.
 * Where a narrow screen hides the headings, each figure has its own. */
function tableOf(headings, rows) {
  const heads = headings.map((each) =>
    Array.isArray(each) ? el("th", { scope: "col", className: each[1] ?? "" }, each[0]) : each,
  );
  const cells = (row) =>
    row.map((content, column) => {
      const { className, textContent } = heads[column];
      const cell = el("td", { className }, content);
      if (className === "number") cell.dataset.label = textContent;
      return cell;
    });
  const body = el("tbody");
  for (const row of rows) body.append(el("tr", {}, cells(row)));
  return [el("thead", {}, el("tr", {}, heads)), body];
}
