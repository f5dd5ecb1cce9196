// The page that explains a step is drawn when it is published. This adds its flame graph.
"use strict";

async function drawFlames() {
  await script("assets/plotly.min.js");
  await Plotly.newPlot($("#flames"), JSON.parse($("#flames").dataset.figure));
}

if ($("#flames")) attempt(drawFlames);
