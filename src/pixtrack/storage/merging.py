"""Merges two results folders, case by case and ledger row by ledger row. docs/formats.md has the rules.

Two jobs that each measure a case for the first time give it different anchors, and perhaps describe the machine
differently. The merge keeps one anchor and one description, so the other side's results have to be restated in them.
"""

import collections
import contextlib
import json
import re
import statistics
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from pixtrack.storage import atomic, editions, ledger, merge_rules
from pixtrack.storage.merge_rules import Document, Rule, by_rows, canonical, cases_in, rows_of

Files = Mapping[str, bytes]  # by path in the results folder, with forward slashes
Documents = Mapping[str, Document]  # likewise

UNSHARED = ".unshared"  # the suffix of a file that is about one copy of the results

_MALFORMED = ValueError, LookupError, TypeError, AttributeError
_ANCHORS = re.compile(r"[^/]+/ledger/[^/]+/anchors\.ledger")
_TIMES = "result", "stats_ci_99_a", "stats_ci_99_b", "stats_q_25", "stats_q_75"


@dataclass(frozen=True)
class _Format:
    pattern: str
    version: int
    rule: Rule
    encode: Callable[[Document], str]  # as the file's usual writer does, which keeps diffs small


def _as_description(document: Document) -> str:
    return json.dumps(document, indent=4, sort_keys=True)


def _as_ledger(document: Document) -> str:
    return ledger.encode(document["rows"])


# The first that matches applies.
_FORMATS = (
    _Format("benchmarks.json", 2, merge_rules.benchmarks, _as_description),
    _Format("machine.json", 1, merge_rules.machine, _as_description),
    _Format("*/*.json", 2, merge_rules.results, json.dumps),
    _Format("anchors.ledger", ledger.VERSION, by_rows("rows", "case"), _as_ledger),
    _Format("steps.ledger", ledger.VERSION, by_rows("rows", "case", "previous", "commit", "package"), _as_ledger),
    _Format("drifts.ledger", ledger.VERSION, by_rows("rows", "case", "previous", "commit"), _as_ledger),
    _Format("costs.ledger", ledger.VERSION, by_rows("rows", "case"), _as_ledger),
    _Format("carried/*.ledger", ledger.VERSION, by_rows("rows", "case"), _as_ledger),
    _Format("contexts.ledger", ledger.VERSION, merge_rules.contexts, _as_ledger),
    _Format("*.ledger", ledger.VERSION, by_rows("rows"), _as_ledger),
    _Format(
        "*.standings",
        editions.VERSION,
        by_rows("contests", "name", "params", "threads"),
        lambda document: json.dumps(document, indent=1),
    ),
)


@dataclass(frozen=True)
class Merged:
    files: dict[str, bytes]
    conflicts: list[str]  # Not among `files`: both sides changed them, and one is corrupt or in an unknown format.
    held_back: dict[str, list[str]]  # Nor are these, by the reason: their two sides cannot be brought onto one scale.


def files_of(folder: Path) -> dict[str, Path]:
    """What a results folder holds, without locks, unfinished writes and any repository of its own."""
    found = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return {
        name: path
        for name, path in found.items()
        if path.suffix not in (atomic.PARTIAL, ".lock", UNSHARED) and ".git" not in name.split("/")
    }


def corrupt(files: Files) -> set[str]:
    """Those that should be JSON, and are not."""
    names = set(filter(_format_of, files))
    for name in list(names):
        with contextlib.suppress(ValueError):
            json.loads(files[name])
            names.remove(name)
    return names


def merge(first: Files, second: Files, ancestor: Files | None = None, withheld: Collection[str] = ()) -> Merged:
    """All that either has. Where both measured a case, `first` wins, unless it only repeats `ancestor`.

    `ancestor` is what both started from, if that is known. A file that is the same on both sides may be left out.
    `withheld` names the files that the caller has left out for being corrupt.
    """
    ancestor = ancestor or {}
    ones, others, old = map(_parse, (first, second, ancestor))
    unreadable = {*withheld, *(first.keys() - ones.keys()), *(second.keys() - others.keys())}
    names, merged = {*first, *second}, Merged({}, [], {})
    for anchors in sorted(filter(_ANCHORS.fullmatch, names | unreadable)):
        source = _Source(*anchors.split("/")[::2])
        if reason := _bring_onto_one_scale(source, ones, others, old, unreadable):
            held = sorted(filter(source.owns, names))
            merged.held_back[f"the results of {source.env} on {source.machine} are held back: {reason}"] = held
            names -= set(held)
    with contextlib.suppress(*_MALFORMED):
        _describe_machines_alike(ones, others, old)
    with contextlib.suppress(*_MALFORMED):
        if not ancestor:
            _describe_latest_versions(ones, others)
    for name in sorted(names):
        versions = [side[name] for side in (first, second) if name in side]
        changed = {each for each in versions if each != ancestor.get(name)} or set(versions)
        try:
            merged.files[name] = _merge_file(name, versions, ones.get(name), others.get(name), old.get(name, {}))
        except _MALFORMED:
            if len(changed) == 1:
                merged.files[name] = changed.pop()
            else:
                merged.conflicts.append(name)
    return merged


def merge_into(folder: Path, other: Path) -> Merged:
    """Adds all that `other` has to `folder`, which wins where both measured a case. Returns the files that changed."""
    ours, theirs = ({name: path.read_bytes() for name, path in files_of(each).items()} for each in (folder, other))
    broken = {name for name in corrupt(theirs) if theirs[name] != ours.get(name)}
    merged = merge(ours, {name: data for name, data in theirs.items() if name not in broken}, withheld=broken)
    changed = {name: data for name, data in merged.files.items() if data != ours.get(name)}
    # The ledger goes first, as in a run, so that a result always has its raw timings.
    for name in sorted(changed, key=lambda name: name.endswith(".json")):
        atomic.write(folder / name, changed[name])
    return Merged(changed, sorted({*merged.conflicts, *broken}), merged.held_back)


def _merge_file(name: str, versions: list[bytes], one: Document | None, other: Document | None, old: Document) -> bytes:
    form, parsed = _format_of(name), [each for each in (one, other) if each]
    if not form or len(parsed) < len(versions):
        raise ValueError(f"{name} is in no known format")
    document = form.rule(one, other, old) if one and other and one != other else parsed[0]
    unchanged = (each for each in versions if canonical(json.loads(each)) == canonical(document))
    return next(unchanged, None) or form.encode(document).encode()


@dataclass(frozen=True)
class _Source:
    """One environment on one machine, named as its files are."""

    machine: str
    env: str

    def ledger_file(self, name: str) -> str:
        return f"{self.machine}/ledger/{self.env}/{name}"

    def is_result(self, name: str) -> bool:
        return bool(re.fullmatch(rf"{re.escape(self.machine)}/[0-9a-f]{{8}}-{re.escape(self.env)}\.json", name))

    def owns(self, name: str) -> bool:
        return self.is_result(name) or name.startswith(self.ledger_file(""))


def _bring_onto_one_scale(
    source: _Source, first: Documents, second: Documents, ancestor: Documents, unreadable: Collection[str]
) -> str | None:
    """Scales the times of `second` by their ratio at the commits that both measured, or says why it cannot."""
    anchors = source.ledger_file("anchors.ledger")
    ones, others = ({name: side[name] for name in filter(source.is_result, side)} for side in (first, second))
    if anchors in unreadable and anchors not in ancestor and ones and others:
        return f"{anchors} cannot be read, so their scale is unknown. Mend it, and merge again"
    try:
        kept, dropped, old = (
            {canonical(row["case"]): row for row in side.get(anchors, {}).get("rows", [])}
            for side in (first, second, ancestor)
        )
        contested = {case for case in kept.keys() & dropped.keys() - old.keys() if kept[case] != dropped[case]}
        if not contested:
            return None
        if broken := min(filter(source.is_result, unreadable), default=None):
            return f"they have to be scaled to join the others, and {broken} cannot be read. Mend it, and merge again"
        factors = _factors(ones, others, contested)
        for results in others.values():
            if case := min({case for case, _, _ in _positive(results)} & contested - factors.keys(), default=None):
                return (
                    f"no commit has a time of {json.loads(case)['name']} on both sides, so they cannot be scaled to "
                    f"one another. Measure one on both, such as {results['commit_hash'][:8]}, and merge again"
                )
        for case, row, index in (each for results in others.values() for each in _positive(results)):
            for column in _TIMES:
                if case in factors and row.get(column) and row[column][index]:
                    row[column][index] *= factors[case]
        for name in filter(source.owns, second):
            for row in second[name].get("rows", []):
                _scale_row(row, factors.get(canonical(row.get("case")), 1))
    except _MALFORMED as error:
        return f"one of their files is malformed ({error!r}), so they cannot be scaled. Mend it, and merge again"
    return None


def _scale_row(row: Document, factor: float) -> None:
    """The times in a ledger's row that were worked out from stored ones: those of a step, a drift or an explanation."""
    explanation = row.get("explanation", {})
    for part in (
        row,
        explanation,
        *explanation.get("functions", []),
        *explanation.get("callers", []),
        *explanation.get("calls", []),
    ):
        part |= {key: part[key] * factor for key in ("before", "after", "base", "head", "error") if part.get(key)}


def _factors(first: Documents, second: Documents, cases: Collection[str]) -> dict[str, float]:
    ratios = collections.defaultdict(list)
    for name in first.keys() & second.keys() if cases else ():
        values = {case: row["result"][index] for case, row, index in _positive(first[name])}
        for case, row, index in _positive(second[name]):
            if case in cases and case in values:
                ratios[case].append(values[case] / row["result"][index])
    return {case: statistics.median(each) for case, each in ratios.items()}


def _positive(results: Document) -> Iterator[tuple[str, Document, int]]:
    """Each case with a value above 0, as the ledger names it, with its row and its place in that row's lists."""
    for name, row in rows_of(results).items():
        for index, (params, value) in enumerate(zip(cases_in(row), row.get("result") or [], strict=False)):
            if value and value > 0:
                yield canonical({"name": name, "params": params, "version": row.get("version") or ""}), row, index


def _describe_machines_alike(first: Documents, second: Documents, ancestor: Documents) -> None:
    """Each field of a machine's description is part of a curve's key, so paired results take on the one that stays."""
    for name in first.keys() & second.keys() - ancestor.keys():
        if PurePosixPath(name).match(f"*{ledger.PAIRED}/machine.json"):
            described = {key: value for key, value in first[name].items() if key != "version"}
            for other, results in second.items():
                if other != name and PurePosixPath(other).parent == PurePosixPath(name).parent and "params" in results:
                    results["params"] |= described


def _describe_latest_versions(first: Documents, second: Documents) -> None:
    """Where two lists of benchmarks differ in a version, the one that was measured last stays. The other is hidden."""
    measured: dict[tuple[str, str | None], float] = collections.defaultdict(float)
    for document in *first.values(), *second.values():
        for name, row in rows_of(document).items() if "result_columns" in document else ():
            key = name, row.get("version")
            measured[key] = max(measured[key], row.get("started_at") or 0)
    ones, others = first["benchmarks.json"], second["benchmarks.json"]
    for name in ones.keys() & others.keys() - {"version"}:
        ones[name] = max(ones[name], others[name], key=lambda each: measured[name, each.get("version")])


def _format_of(name: str) -> _Format | None:
    return next((form for form in _FORMATS if PurePosixPath(name).match(form.pattern)), None)


def _parse(files: Files) -> dict[str, Document]:
    """Those that are JSON, in the version that the rule is for."""
    parsed = {}
    for name, data in files.items():
        with contextlib.suppress(*_MALFORMED):
            if (form := _format_of(name)) and (document := json.loads(data))["version"] == form.version:
                parsed[name] = document
    return parsed
