// Choosing a commit and a range of commits: by mouse, finger, key or button. Both live in the address.
"use strict";

const LEAST_DRAG_PIXELS = 12;
const SNAP_PIXELS = 4;
const RECENT = [200, 30];

/** The place in `view.all` of a commit, or of the next that has a point. */
function placeOf(commit) {
  const place = view.all.findIndex((each) => each >= commit);
  return place < 0 ? view.all.length - 1 : place;
}

/** Shows `count` commits from the place `first` on. The view changes at once, for a key that repeats faster than the page draws. */
function showRange(first, count) {
  const { all } = view;
  const length = Math.min(all.length, Math.max(2, Math.round(count)));
  const start = Math.max(0, Math.min(Math.round(first), all.length - length));
  view.commits = all.slice(start, start + length);
  address.update({
    from: start > 0 ? shortHash(view.commits[0]) : null,
    to: start + length < all.length ? shortHash(view.commits.at(-1)) : null,
  });
}

const showAll = () => showRange(0, Infinity);

/** About a place: that of the chosen commit, if it is in view. */
function zoomBy(factor, centre) {
  const { commits, chosen } = view;
  const count = commits.length / factor;
  centre ??= placeOf(commits.includes(chosen) ? chosen : commits[commits.length >> 1]);
  showRange(centre - (count - 1) / 2, count);
}

const panBy = (share) => showRange(placeOf(view.commits[0]) + share * view.commits.length, view.commits.length);

/** The range follows a commit that lies outside it. */
function choose(commit) {
  if (commit === undefined) return;
  view.chosen = commit;
  address.update({ commits: shortHash(commit) });
  const { length } = view.commits;
  if (commit < view.commits[0]) showRange(placeOf(commit), length);
  else if (commit > view.commits.at(-1)) showRange(placeOf(commit) - length + 1, length);
}

const KEYS = {
  ArrowLeft: () => choose(view.all.findLast((commit) => commit < view.chosen)),
  ArrowRight: () => choose(view.all.find((commit) => commit > view.chosen)),
  Home: () => choose(view.commits[0]),
  End: () => choose(view.commits.at(-1)),
  "+": () => zoomBy(2),
  "=": () => zoomBy(2),
  "-": () => zoomBy(0.5),
  0: showAll,
};

function followKey(event) {
  if (!Object.hasOwn(KEYS, event.key) || event.altKey || event.metaKey || event.ctrlKey) return;
  event.preventDefault();
  KEYS[event.key]();
}

/** Pointing reads a commit, and a tap chooses the same one. A sideways drag or a pinch zooms, and a double click undoes that.
 * An upright drag scrolls the page. */
function followPointers(chart) {
  const { benchmark, plot, band, tooltip } = chart;
  const chosenBefore = []; // each tap, since a double click is two taps and must choose nothing
  const pointers = new Map(); // where each went down and where it is now, in pixels
  const positionAt = (pixel) => {
    const { left, width } = plot.querySelector(".nsewdrag").getBoundingClientRect();
    const [low, high] = plot.layout.xaxis.range;
    return Math.max(0, Math.min(view.commits.length - 1, low + ((pixel - left) / width) * (high - low)));
  };
  // Where commits lie closer than anyone can point, a step draws the pointer to its own.
  const commitAt = (pixel) => {
    const [low, high] = [-SNAP_PIXELS, SNAP_PIXELS].map((by) => view.commits[Math.round(positionAt(pixel + by))]);
    const nearest = view.commits[Math.round(positionAt(pixel))];
    const isDense = view.commits.length * 2 * SNAP_PIXELS > plot.clientWidth;
    return (isDense && markedChanges(benchmark, view).find(({ seenAt }) => seenAt >= low && seenAt <= high)?.seenAt) || nearest;
  };
  const describe = (event) => {
    refill(tooltip, tooltipFor(chart, view, commitAt(event.clientX), event.clientY));
    placeTooltip(tooltip, event);
  };
  const cancel = () => {
    pointers.clear();
    band.hidden = true;
  };
  plot.addEventListener("pointerdown", (event) => {
    if (event.button || !plot.layout) return;
    event.preventDefault(); // or Plotly would lay a sheet over the page, which takes the second of two clicks
    plot.focus({ preventScroll: true });
    plot.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, { down: event.clientX, now: event.clientX });
  });
  plot.addEventListener("pointermove", (event) => {
    const pointer = pointers.get(event.pointerId);
    if (!pointer) return plot.layout && describe(event);
    tooltip.hidden = true;
    pointer.now = event.clientX;
    const width = Math.abs(pointer.now - pointer.down);
    band.hidden = pointers.size > 1 || width < LEAST_DRAG_PIXELS;
    band.style.left = `${Math.min(pointer.down, pointer.now) - band.parentElement.getBoundingClientRect().left}px`;
    band.style.width = `${width}px`;
  });
  plot.addEventListener("pointerup", (event) => {
    const [one, other] = pointers.values();
    cancel();
    if (!one) return;
    const first = placeOf(view.commits[0]);
    if (other) {
      const apart = (when) => Math.max(LEAST_DRAG_PIXELS, Math.abs(one[when] - other[when]));
      zoomBy(apart("now") / apart("down"), first + positionAt((one.down + other.down) / 2));
    } else if (Math.abs(one.now - one.down) < LEAST_DRAG_PIXELS) {
      chosenBefore.push(address.query.get("commits"));
      choose(commitAt(one.down));
      describe({ clientX: one.down, clientY: event.clientY, pointerType: event.pointerType });
    } else {
      const [start, end] = [one.down, one.now].map(positionAt).sort((a, b) => a - b);
      showRange(first + Math.ceil(start), Math.floor(end) - Math.ceil(start) + 1);
    }
  });
  plot.addEventListener("pointercancel", cancel);
  plot.addEventListener("pointerleave", ({ pointerType }) => (tooltip.hidden ||= pointerType !== "touch"));
  for (const event of ["blur", "keydown"]) plot.addEventListener(event, () => (tooltip.hidden = true));
  plot.addEventListener("dblclick", () => {
    tooltip.hidden = true;
    address.update({ commits: chosenBefore.at(-2) });
    showAll();
  });
}

function rangeChips() {
  const { all, commits } = view;
  const latest = (label, count) => ({
    label,
    on: commits.length === count && commits.at(-1) === all.at(-1),
    pick: () => showRange(all.length - count, count),
  });
  const button = (label, ariaLabel, pick, ariaDisabled) => ({ label, ariaLabel, title: ariaLabel, pick, ariaDisabled });
  const choices = [
    latest(`All ${all.length}`, all.length),
    ...RECENT.filter((count) => count < all.length * 0.8).map((count) => latest(`Last ${count}`, count)),
  ];
  const buttons = [
    button("+", "Zoom in", KEYS["+"], commits.length <= 2),
    button("−", "Zoom out", KEYS["-"], commits.length === all.length),
    button("←", "Earlier", () => panBy(-0.5), commits[0] === all[0]),
    button("→", "Later", () => panBy(0.5), commits.at(-1) === all.at(-1)),
  ];
  return (all.length > 2 || commits.length < all.length) && [chips("Commits", choices), chips("Zoom", buttons)];
}
