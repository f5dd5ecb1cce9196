// What every page uses. These are classic scripts, because browsers refuse modules from file://.
"use strict";

const $ = (selector) => document.querySelector(selector);

/** An element. Strings among the children become text, never markup. */
function el(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = Object.assign(document.createElement(name), properties);
  element.classList.add(...classes);
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** Replaces an element's children, and gives the focus back to the control with the same `data-key`. */
function refill(parent, ...children) {
  const key = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  parent.replaceChildren(...children.flat(Infinity).filter(Boolean));
  if (key) [...parent.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key)?.focus();
}

function keyed(key, element) {
  element.dataset.key = key;
  return element;
}

/** A labelled row of toggle buttons. Each choice is {label, on, pick}. */
function chips(label, choices) {
  const buttons = choices.map((choice, index) =>
    keyed(
      `${label} ${index}`,
      el("button.chip", { type: "button", ariaPressed: String(choice.on), onclick: choice.pick }, choice.label),
    ),
  );
  return el("div.chips", { role: "group", ariaLabel: label }, el("span", {}, label), el("div", {}, buttons));
}

const loading = new Map();
const arrived = new Map();

/** Called by each file in data/. */
function received(name, data) {
  arrived.set(name, data);
}

function script(path) {
  if (!loading.has(path)) {
    const src = `${path}?v=${document.documentElement.dataset.published}`;
    const promise = new Promise((onload, reject) => {
      const onerror = () => {
        const text = `Could not load ${path}. Reload the page, or run pixtrack publish again.`;
        $("main").prepend(el("p.notice", { role: "alert" }, text));
        reject(new Error(text));
      };
      document.head.append(el("script", { src, onload, onerror }));
    });
    loading.set(path, promise);
  }
  return loading.get(path);
}

async function load(name) {
  await script(`data/${name}.js`);
  return arrived.get(name);
}

/** A page's state lives in its address, as #name?key=value, so that a link restores the view. */
const address = {
  get name() {
    const name = location.hash.slice(1).split("?")[0];
    try {
      return decodeURIComponent(name);
    } catch {
      return name;
    }
  },
  get query() {
    return new URLSearchParams(location.hash.split("?").slice(1).join("?"));
  },
  /** Each change is a value, a list of values, or null to remove the key. */
  with(changes, name = this.name) {
    const query = this.query;
    for (const [key, values] of Object.entries(changes)) {
      query.delete(key);
      for (const value of [values ?? []].flat()) query.append(key, value);
    }
    return `#${encodeURIComponent(name)}${query.size ? `?${query}` : ""}`;
  },
  update(changes) {
    location.replace(this.with(changes));
  },
};

/** Whether `text` holds every word typed in the search box. */
function matchesSearch(text) {
  const words = $("#search").value.toLowerCase().split(/\s+/);
  return words.every((word) => text.toLowerCase().includes(word));
}

async function copy(button) {
  const code = button.previousElementSibling;
  getSelection().selectAllChildren(code);
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected"; // there is no clipboard over plain HTTP
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

addEventListener("click", ({ target }) => {
  if (target.matches(".copy")) copy(target);
  if (target.matches(".skip")) $("main").focus();
});

addEventListener("keydown", (event) => {
  if (event.key === "/" && $("#search") && !event.target.matches("input, select")) {
    event.preventDefault();
    $("#search").focus();
  }
});
