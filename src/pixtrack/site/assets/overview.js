// The overview is drawn when it is published. This adds the search, brings the suite's chart to life, and forwards
// links to asv's own index.html.
"use strict";

const cards = [...document.querySelectorAll(".card")].map((element) => {
  const links = [...element.querySelectorAll("a")].map((link) => [link, link.getAttribute("href")]);
  return { element, links, params: JSON.parse(element.dataset.params), name: element.querySelector("h3").textContent };
});

function forward() {
  const name = address.name;
  if (name.startsWith("/")) location.replace(`asv.html${location.hash}`);
  else if (name && !document.getElementById(name)) location.replace(`benchmark.html${location.hash}`);
}

/** The filters that the typed words ask for. A word that is one value in full does not pick longer ones. */
function filtersFor({ params }) {
  const picked = searchable($("#search").value).split(/\s+/).filter(Boolean).flatMap((word) => {
    const whole = params.filter(([typed]) => [searchable(typed), searchable(typed).replace(/^.*?=/, "")].includes(word));
    return whole.length || !word.includes("=") ? whole : params.filter(([typed]) => searchable(typed).includes(word));
  });
  return new URLSearchParams(picked.map(([, key, value]) => [key, value]));
}

/** While there are words, the page holds only their matches, the closest first. */
function search() {
  const isSearching = Boolean($("#search").value.trim());
  const found = cards.filter(({ element }) => matchesSearch(element.dataset.words));
  if (isSearching) found.sort((a, b) => a.name.length - b.name.length);
  for (const card of found) {
    const filters = filtersFor(card);
    for (const [link, page] of card.links) link.href = filters.size ? `${page}?${filters}` : page;
  }
  $("main").classList.toggle("searching", isSearching);
  $(".cards").replaceChildren(...found.map(({ element }) => element));
  const count = found.length ? `${found.length} of ${cards.length} match. Enter opens the first.` : "Nothing matches. Try fewer words.";
  $("#matches").textContent = isSearching ? count : "";
}

function showTrend() {
  const buttons = [...document.querySelectorAll("#trends .chip")];
  const chosen = Math.max(0, buttons.findIndex(({ textContent }) => textContent === address.query.get("trend")));
  buttons.forEach((button, place) => {
    button.ariaPressed = place === chosen;
    button.onclick = () => address.update({ trend: place ? button.textContent : null });
    document.querySelectorAll(".trend")[place].hidden = place !== chosen;
  });
}

/** The commits' subjects are loaded only once somebody points at the chart. */
function followPointer(chart) {
  const [tooltip, dot] = [".tooltip", ".pointed"].map((selector) => chart.querySelector(selector));
  const [commits, levels] = ["commits", "levels"].map((key) => chart.dataset[key].split(" ").map(Number));
  let pointer = null;
  const show = async () => {
    site = await load("site");
    if (!pointer) return;
    const { left, width } = chart.getBoundingClientRect();
    const at = Math.round(Math.max(0, Math.min(1, (pointer.clientX - left) / width)) * (commits.length - 1));
    const { x, y } = chart.querySelector("polyline").points[at];
    dot.setAttribute("d", `M${x} ${y}h0`);
    const figures = at ? [`${change(levels[at])} since the start`, `${change(levels[at] / levels[at - 1])} here`] : ["the start"];
    refill(tooltip, el("b", {}, site.commits[commits[at]].subject), commitFacts(commits[at]), el("p", {}, figures.join(", ")));
    placeTooltip(tooltip, pointer);
  };
  chart.onpointerdown = chart.onpointermove = (event) => {
    pointer = event;
    attempt(show);
  };
  const hide = () => {
    pointer = null;
    tooltip.hidden = true;
    dot.removeAttribute("d");
  };
  chart.onpointerleave = ({ pointerType }) => pointerType === "touch" || hide();
  addEventListener("pointerdown", ({ target }) => chart.contains(target) || hide());
}

function followAddress() {
  forward();
  if (!$("#search")) return;
  showTrend();
  const typed = $("#search").value;
  restoreSearch();
  if (typed === $("#search").value) return;
  search();
  document.getElementById(address.name)?.scrollIntoView(); // It was hidden when the browser looked for it.
}

addEventListener("hashchange", followAddress);
followAddress();
document.querySelectorAll(".trend-chart").forEach(followPointer);
$("#search")?.addEventListener("input", () => {
  search();
  history.replaceState(null, "", address.with({ search: $("#search").value || null }, ""));
});
$("#search")?.addEventListener("keydown", ({ key }) => key === "Enter" && $(".searching .card a")?.click());
