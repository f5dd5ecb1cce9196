// The overview is drawn when it is published. This adds the search, and forwards links to asv's own index.html.
"use strict";

function forward() {
  const name = address.name;
  if (name.startsWith("/")) location.replace(`asv.html${location.hash}`);
  else if (name && !document.getElementById(name)) location.replace(`benchmark.html${location.hash}`);
}

function search() {
  const cards = [...document.querySelectorAll(".card")];
  for (const card of cards) card.hidden = !matchesSearch(card.dataset.words);
  const shown = cards.filter((card) => !card.hidden).length;
  const count = shown ? `${shown} of ${cards.length} match` : "Nothing matches. Try fewer words.";
  $("#matches").textContent = $("#search").value.trim() ? count : "";
}

/** A link with a search leads to what it finds. */
function followAddress() {
  forward();
  if (!$("#search")) return;
  restoreSearch();
  search();
  if ($("#search").value) $("#benchmarks").scrollIntoView();
}

addEventListener("hashchange", followAddress);
followAddress();
$("#search")?.addEventListener("input", () => {
  search();
  history.replaceState(null, "", address.with({ search: $("#search").value || null }, ""));
});
