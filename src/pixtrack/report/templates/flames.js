// A flame graph's boxes are laid out by CSS. This shows their figures, widens one, and moves between them by key.
"use strict";

for (const figure of document.querySelectorAll(".flames")) {
  const graph = figure.querySelector("[role=group]");
  const showAll = figure.querySelector("figcaption button");
  const boxes = [...graph.children].map((button) => {
    const [depth, start, width] = ["depth", "start", "width"].map((key) => Number(button.style.getPropertyValue(`--${key}`)));
    return { button, depth, start, width, middle: start + width / 2 };
  });
  const spans = (outer, inner) => outer.depth <= inner.depth && Math.abs(inner.middle - outer.middle) < outer.width / 2;
  const row = (depth) => boxes.filter((box) => box.depth === depth && !box.button.hidden).sort((a, b) => a.start - b.start);
  let current = boxes[0];

  function describe({ button }) {
    figure.querySelector("figcaption b").textContent = button.textContent;
    figure.querySelector("figcaption span").textContent = button.title;
  }

  function widen(chosen) {
    graph.style.setProperty("--from", chosen.start);
    graph.style.setProperty("--span", chosen.width);
    for (const box of boxes) box.button.hidden = !spans(box, chosen) && !spans(chosen, box);
    showAll.disabled = chosen === boxes[0];
    chosen.button.focus();
  }

  for (const box of boxes) {
    const beside = (by) => row(box.depth)[row(box.depth).indexOf(box) + by];
    const moves = {
      ArrowLeft: () => beside(-1),
      ArrowRight: () => beside(1),
      ArrowUp: () => row(box.depth - 1).find((other) => spans(other, box)),
      ArrowDown: () => row(box.depth + 1).find((other) => spans(box, other)),
    };
    box.button.onclick = () => widen(box);
    box.button.onpointerenter = () => describe(box);
    box.button.onpointerleave = () => describe(current);
    box.button.onfocus = () => {
      current.button.tabIndex = -1; // The graph is one stop for the Tab key.
      box.button.tabIndex = 0;
      describe((current = box));
    };
    box.button.onkeydown = (event) => {
      if (event.key === "Escape") widen(boxes[0]);
      if (!Object.hasOwn(moves, event.key)) return;
      event.preventDefault();
      moves[event.key]()?.button.focus();
    };
  }
  showAll.onclick = () => widen(boxes[0]);
}
