// The two sides of the compare page, worked out from its address. What that asks for is never replaced by something else.
"use strict";

const MOST_OPTIONS = 50;

const sourceKeys = (source, prefix = "") => ({ [`${prefix}machine`]: source.machine, [`${prefix}env`]: source.env });

const branchCommits = () => site.branches.map(({ commits }) => new Set(commits));
const sharesBranch = (a, b) => branchCommits().some((commits) => commits.has(a) && commits.has(b));

/** Each choice is {value, missing}. If the address names something that cannot be had, `missing` says so. */
function chosenSource(among, prefix, fallback) {
  const [machine, env] = ["machine", "env"].map((key) => address.query.get(prefix + key));
  if (!machine && !env) return { value: fallback };
  const fits = (source) => source.machine === (machine ?? source.machine) && source.env === (env ?? source.env);
  const value = [fallback, ...among].find((source) => source && fits(source));
  return { value, missing: !value && [env, machine].filter(Boolean).join(" on ") };
}

function chosenCommit(among, key, fallback) {
  const hash = address.query.get(key);
  const value = hash ? findCommit(hash) : fallback;
  return { value, missing: Boolean(hash) && !among.includes(value) && (site.commits[value]?.tags[0] ?? hash) };
}

/** The commits of `among` that `text` names, newest first: by tag or hash, and then by all its words. */
function commitsMatching(among, text) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const named = findCommit(text.trim());
  const fits = (commit) => {
    const { hash, tags, subject } = site.commits[commit];
    return words.every((word) => hash.startsWith(word) || [...tags, subject].join(" ").toLowerCase().includes(word));
  };
  return [...new Set([...among.filter((commit) => commit === named), ...among.filter(fits).reverse()])];
}

function commitText(index) {
  const commit = site.commits[index];
  return [commit.hash.slice(0, 8), day(commit), ...commit.tags.map((tag) => `(${tag})`), commit.subject].join(" ");
}

/** A box that searches `among`. `changes` gives the address's keys for a commit, so that the other pickers keep theirs. */
function commitPicker(label, among, { value, missing }, changes) {
  const id = `options-${label.replace(" ", "-")}`;
  const shown = missing ? `${missing} (no results)` : isNumber(value) ? commitText(value) : "";
  const list = el("ul.panel", { id, role: "listbox", ariaLabel: `Commits for ${label}`, hidden: true });
  const input = el("input", { type: "text", role: "combobox", ariaLabel: label, ariaExpanded: false, value: shown, autocomplete: "off" });
  input.placeholder = "A hash, a tag, or words of a subject";
  input.setAttribute("aria-controls", id);
  let [found, active] = [[], 0];

  const close = () => {
    Object.assign(input, { value: shown, ariaExpanded: false }).removeAttribute("aria-activedescendant");
    list.hidden = true;
  };
  const pick = (commit) => {
    close();
    address.update(changes(commit));
  };
  const open = (place) => {
    found = commitsMatching(among, input.value === shown ? "" : input.value);
    active = Math.max(0, Math.min(place, found.length - 1, MOST_OPTIONS - 1));
    const option = (commit, at) =>
      el("li", { id: `${id}-${at}`, role: "option", ariaSelected: at === active, onclick: () => pick(commit) }, commitText(commit));
    const more = found.length - MOST_OPTIONS;
    const note = found.length ? more > 0 && `${more} more. Type to find them.` : "No measured commit matches.";
    refill(list, found.slice(0, MOST_OPTIONS).map(option), note && el("li.muted", { role: "option", ariaDisabled: true }, note));
    list.hidden = false;
    input.ariaExpanded = true;
    input.setAttribute("aria-activedescendant", `${id}-${active}`);
    list.children[active].scrollIntoView({ block: "nearest" });
  };
  const keys = {
    ArrowDown: () => open(list.hidden ? 0 : active + 1),
    ArrowUp: () => open(active - 1),
    Enter: () => !list.hidden && found.length > 0 && pick(found[active]),
    Escape: close,
  };
  input.onkeydown = (event) => {
    if (!Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    keys[event.key]();
  };
  input.onfocus = () => input.select();
  input.onclick = () => {
    if (list.hidden) input.select();
    open(0);
  };
  input.oninput = () => open(0);
  input.onblur = close;
  list.onmousedown = (event) => event.preventDefault(); // or the box would lose the focus, and close, before the click
  return el("div.picker", {}, el("label", {}, el("span", {}, label), keyed(label, input)), list);
}

/** `shown` goes into the address with each change, so that the other pickers keep what they show. */
function sourcePicker(label, prefix, sources, { value, missing }, shown) {
  const options = sources.map((each) => el("option", { selected: each === value }, each.label));
  const stray = !sources.includes(value) && el("option", { selected: true, disabled: true }, missing ? `${missing} (no results)` : "");
  const onchange = ({ target }) => address.update({ ...shown, ...sourceKeys(sources[target.selectedIndex], prefix) });
  return el("label", {}, el("span", {}, label), keyed(label, el("select", { onchange, ariaLabel: label }, options, stray)));
}

const keysOfCommit = (key, { value }) => (isNumber(value) ? { [key]: shortHash(value) } : {});
const keysOfSource = (prefix, { value }) => (value ? sourceKeys(value, prefix) : {});

/** The main branch's newest commit among these, or else the newest of all. */
function newestOf(commits) {
  const [main] = branchCommits();
  return commits.findLast((commit) => main.has(commit)) ?? commits.at(-1);
}

/** The last of `commits` before `later` on its branch. */
function lastBefore(commits, later) {
  const branch = branchCommits().find((each) => each.has(later));
  return commits.findLast((commit) => commit < later && branch?.has(commit));
}

function twoCommits(sources) {
  const named = ["base", "head"].map((key) => findCommit(address.query.get(key))).filter(isNumber);
  const hasNamed = ({ commits }) => named.every((commit) => commits.includes(commit));
  const best = (a, b) =>
    hasNamed(b) - hasNamed(a) || newestOf(b.commits) - newestOf(a.commits) || b.paired - a.paired || b.commits.length - a.commits.length;
  const source = chosenSource(sources, "", sources.toSorted(best)[0]);
  const commits = source.value?.commits ?? [];
  const head = chosenCommit(commits, "head", newestOf(commits));
  const earlier = lastBefore(commits, head.value);
  const base = chosenCommit(commits, "base", earlier ?? commits.find((commit) => commit !== head.value));
  const shown = { ...keysOfSource("", source), ...keysOfCommit("base", base), ...keysOfCommit("head", head) };
  const missing = [base.missing, head.missing].filter(Boolean).join(" or ");
  const tagged = [...site.commits.keys()].filter((commit) => site.commits[commit].tags.length);
  const offered = [...new Set([...sources.flatMap((each) => each.commits), ...tagged])].sort((a, b) => a - b);
  // A commit that this environment lacks lets the page choose one that has both.
  const isElsewhere = (commit) => !commits.includes(commit) && sources.some((each) => each.commits.includes(commit));
  const picking = (key) => (commit) => ({ ...shown, [key]: shortHash(commit), ...(isElsewhere(commit) && { machine: null, env: null }) });
  const [baseBefore, headBefore] = [base, head].map((side) => (side.missing ? lastBefore(commits, side.value) : side.value));
  const isNear = missing && isNumber(baseBefore) && isNumber(headBefore) && baseBefore !== headBefore;
  const way = isNear ? { ...shown, base: shortHash(baseBefore), head: shortHash(headBefore) } : { base: null, head: null };
  return {
    base: { source: source.value, commit: base.value },
    head: { source: source.value, commit: head.value },
    problem: source.missing
      ? `There are no two commits with results in ${source.missing}.`
      : missing && `There are no results for ${missing} in ${source.value.label}.`,
    way: source.missing ? { machine: null, env: null } : way,
    wayLabel: isNear ? "Use the last earlier commit that has results" : undefined,
    controls: [
      commitPicker("Base", offered, base, picking("base")),
      commitPicker("Head", offered, head, picking("head")),
      sourcePicker("Measured in", "", sources, source, shown),
    ],
  };
}

/** `holders` has the sources that measured each commit. */
function twoEnvironments(holders, commits) {
  const named = ["base-", ""].map((prefix) => chosenSource(site.sources, prefix).value).filter(Boolean);
  const inBoth = commits.filter((each) => named.every((source) => holders[each].includes(source)));
  const commit = chosenCommit(commits, "head", newestOf(inBoth) ?? newestOf(commits));
  const sources = holders[commit.value] ?? [];
  const base = chosenSource(sources, "base-", sources.find((source) => source !== named.at(-1) || address.query.has("base-env")));
  const others = sources.filter((source) => source !== base.value);
  const head = chosenSource(sources, "", others.find(({ machine }) => machine === base.value?.machine) ?? others[0]);
  const shown = { ...keysOfSource("base-", base), ...keysOfSource("", head), ...keysOfCommit("head", commit) };
  const missing = [base.missing, head.missing].filter(Boolean).join(" or ");
  return {
    base: { source: base.value, commit: commit.value },
    head: { source: head.value, commit: commit.value },
    problem: commit.missing
      ? `There are no two environments with results for ${commit.missing}.`
      : missing && `There are no results for ${shortHash(commit.value)} in ${missing}.`,
    way: commit.missing ? { head: null } : { machine: null, env: null, "base-machine": null, "base-env": null },
    controls: [
      sourcePicker("Base", "base-", sources, base, shown),
      sourcePicker("Head", "", sources, head, shown),
      commitPicker("At commit", commits, commit, (each) => ({ ...shown, head: shortHash(each) })),
    ],
  };
}

/** By name, those that the results allow. Each gives the sides, their controls, any `problem`, and the `way` out of that. */
function modes() {
  const sources = site.sources.filter(({ commits }) => commits.length > 1);
  const holders = site.commits.map(() => []);
  for (const source of site.sources) for (const commit of source.commits) holders[commit].push(source);
  const shared = [...holders.keys()].filter((commit) => holders[commit].length > 1);
  const found = new Map();
  if (sources.length) found.set("commits", () => twoCommits(sources));
  if (shared.length) found.set("environments", () => twoEnvironments(holders, shared));
  return found;
}
