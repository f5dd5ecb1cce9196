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

/** Shows an element with these children, or hides it if there are none. */
function showIfAny(element, ...children) {
  refill(element, ...children);
  element.hidden = !element.hasChildNodes();
}

/** A labelled row of buttons. Each choice is {label, pick}, with `on` for a toggle, and any other properties. */
function chips(group, choices) {
  const buttons = choices.map(({ label, pick, on, key = label, ...more }) =>
    keyed(`${group} ${key}`, el("button.chip", { type: "button", ariaPressed: on ?? null, onclick: pick, ...more }, label)),
  );
  return el("div.chips", { role: "group", ariaLabel: group }, el("span", {}, group), el("div", {}, buttons));
}

const { project, published } = document.documentElement.dataset;
const loading = new Map();
const arrived = new Map();

/** `retry` is false where only a fresh page can help. */
class LoadError extends Error {
  constructor(message, retry = true) {
    super(message);
    this.retry = retry;
  }
}

/** Called by each file in data/. */
function received(name, stamp, data) {
  arrived.set(name, { stamp, data });
}

/** A script that has failed is asked for again the next time. */
function script(path) {
  if (!loading.has(path)) {
    const promise = new Promise((onload, reject) => {
      const onerror = () => {
        loading.delete(path);
        reject(new LoadError(`Could not load ${path}.`));
      };
      document.head.append(el("script", { src: `${path}?v=${published}`, onload, onerror }));
    });
    loading.set(path, promise);
  }
  return loading.get(path);
}

async function load(name) {
  const path = `data/${name}.js`;
  await script(path);
  if (!arrived.has(name)) {
    loading.delete(path);
    throw new LoadError(`Could not read ${path}.`);
  }
  const { stamp, data } = arrived.get(name);
  if (String(stamp) !== published) throw new LoadError("The site has been published again since this page was opened.", false);
  return data;
}

/** Runs `draw`. If something does not load, it says so, and offers to try again. */
async function attempt(draw) {
  refill($("#failure"));
  try {
    await draw();
  } catch (error) {
    if (!(error instanceof LoadError)) throw error;
    const [label, onclick] = error.retry ? ["Try again", () => attempt(draw)] : ["Reload", () => location.reload()];
    refill($("#failure"), el("p.notice", {}, `${error.message} `, el("button.chip", { type: "button", onclick }, label)));
  }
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
  /** Adds a value to a key's list, or takes it out. */
  toggle(key, value) {
    const values = this.query.getAll(key);
    this.update({ [key]: values.includes(value) ? values.filter((each) => each !== value) : [...values, value] });
  },
};

/** Puts the address's search into the box, unless it came from there. */
function restoreSearch() {
  const wanted = address.query.get("search") ?? "";
  if ($("#search").value !== wanted) $("#search").value = wanted;
}

/** Without case, quotes or word breaks, so that resize_to_tensor() is ResizeToTensor, and dtype='uint8' is dtype=uint8. */
const searchable = (text) => text.toLowerCase().replace(/\s*=\s*/g, "=").replace(/[_'"-]/g, "").replace(/[(),]/g, " ");

/** Whether `text` holds every word typed in the search box. A word may start with the project's name and a dot. */
function matchesSearch(text) {
  const [among, prefix] = [searchable(text), `${searchable(project)}.`];
  const words = searchable($("#search").value).split(/\s+/);
  return words.every((word) => among.includes(word.startsWith(prefix) ? word.slice(prefix.length) : word));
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
