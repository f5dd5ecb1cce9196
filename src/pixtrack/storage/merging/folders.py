"""Chooses the rule for each file of a results folder."""

import collections
import contextlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from pixtrack.storage import atomic, editions, ledger
from pixtrack.storage.merging import documents
from pixtrack.storage.merging.documents import Document, Rule, by_rows, canonical
from pixtrack.storage.merging.rebasing import rebase

Files = Mapping[str, bytes]  # by path in the results folder, with forward slashes

UNSHARED = ".unshared"  # the suffix of a file that is about one copy of the results

_MALFORMED = ValueError, LookupError, TypeError, AttributeError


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
    _Format("benchmarks.json", 2, documents.benchmarks, _as_description),
    _Format("machine.json", 1, documents.machine, _as_description),
    _Format("*/*.json", 2, documents.results, json.dumps),
    _Format("anchors.ledger", ledger.VERSION, by_rows("rows", "case"), _as_ledger),
    _Format("steps.ledger", ledger.VERSION, by_rows("rows", "case", "previous", "commit", "package"), _as_ledger),
    _Format("drifts.ledger", ledger.VERSION, by_rows("rows", "case", "previous", "commit"), _as_ledger),
    _Format("costs.ledger", ledger.VERSION, by_rows("rows", "case"), _as_ledger),
    _Format("contexts.ledger", ledger.VERSION, documents.contexts, _as_ledger),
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


def merge(first: Files, second: Files, ancestor: Files | None = None) -> Merged:
    """All that either has. Where both measured a case, `first` wins, unless it only repeats `ancestor`.

    `ancestor` is what both started from, if that is known. A file that is the same on both sides may be left out.
    """
    ancestor = ancestor or {}
    ones, others, old = map(_parse, (first, second, ancestor))
    with contextlib.suppress(*_MALFORMED):
        rebase(ones, others, old)
    with contextlib.suppress(*_MALFORMED):
        if not ancestor:
            _describe_latest_versions(ones, others)
    merged = Merged({}, [])
    for name in sorted({*first, *second}):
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
    merged = merge(ours, theirs)
    changed = {name: data for name, data in merged.files.items() if data != ours.get(name)}
    # The ledger goes first, as in a run, so that a result always has its raw timings.
    for name in sorted(changed, key=lambda name: name.endswith(".json")):
        atomic.write(folder / name, changed[name])
    return Merged(changed, merged.conflicts)


def _merge_file(name: str, versions: list[bytes], one: Document | None, other: Document | None, old: Document) -> bytes:
    form, parsed = _format_of(name), [each for each in (one, other) if each]
    if not form or len(parsed) < len(versions):
        raise ValueError(f"{name} is in no known format")
    document = form.rule(one, other, old) if one and other and one != other else parsed[0]
    unchanged = (each for each in versions if canonical(json.loads(each)) == canonical(document))
    return next(unchanged, None) or form.encode(document).encode()


def _describe_latest_versions(first: Mapping[str, Document], second: Mapping[str, Document]) -> None:
    """Where two lists of benchmarks differ in a version, the one that was measured last stays. The other is hidden."""
    measured: dict[tuple[str, str | None], float] = collections.defaultdict(float)
    for document in *first.values(), *second.values():
        for name, row in documents.rows_of(document).items() if "result_columns" in document else ():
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
