"""Merges two versions of one stored file, as parsed JSON. Keys that this release does not know are kept."""

import itertools
import json
import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, TypeVar

Document = dict[str, Any]
Rule = Callable[[Document, Document, Document], Document]  # of the first, the second, and their ancestor or {}

_K = TypeVar("_K", bound=Hashable)
_V = TypeVar("_V")


def canonical(value: object) -> str:
    """For comparing, since NaN does not equal itself."""
    return json.dumps(value, sort_keys=True)


def is_per_case(column: str) -> bool:
    """Whether that column of asv's results has an item for each case."""
    return column in ("result", "samples") or column.startswith("stats_")


def rows_of(results: Document) -> dict[str, Document]:
    """asv's row for each benchmark, by column."""
    return {
        name: dict(zip(results["result_columns"], row, strict=False))
        for name, row in results.get("results", {}).items()
    }


def cases_in(row: Document) -> list[tuple[str, ...]]:
    return list(itertools.product(*row.get("params") or []))


def _union(
    first: Mapping[_K, _V],
    second: Mapping[_K, _V],
    ancestor: Mapping[_K, _V],
    worth: Callable[[_V], float] = lambda _: 0,
) -> dict[_K, _V]:
    """Where both have a key, the one that changed it wins; if both did, the one that is worth more, or the first."""

    def choose(key: _K) -> _V:
        versions = [side[key] for side in (first, second) if key in side]
        changed = [each for each in versions if key not in ancestor or canonical(each) != canonical(ancestor[key])]
        return max(changed or versions, key=worth)

    return {key: choose(key) for key in {**first, **second}}


def results(first: Document, second: Document, ancestor: Document) -> Document:
    if (first["commit_hash"], first["env_name"]) != (second["commit_hash"], second["env_name"]):
        raise ValueError("they are of different commits or environments")
    ones, others, old = map(rows_of, (first, second, ancestor))
    rows = _union(ones, others, old, lambda row: row.get("started_at") or 0)
    for name in ones.keys() & others.keys():
        if _is_same_workload(ones[name], others[name]):
            earlier = old[name] if name in old and _is_same_workload(ones[name], old[name]) else None
            rows[name] = rows[name] | _merge_cases(ones[name], others[name], earlier)
    columns = list(dict.fromkeys([*first["result_columns"], *second["result_columns"]]))
    packed = {name: _without_trailing_nulls(map(row.get, columns)) for name, row in rows.items()}
    durations = second.get("durations", {}) | first.get("durations", {})
    return second | first | {"result_columns": columns, "results": packed, "durations": durations}


def _is_same_workload(one: Document, other: Document) -> bool:
    return one.get("version") == other.get("version") and len(one.get("params") or []) == len(other.get("params") or [])


def _merge_cases(first: Document, second: Document, ancestor: Document | None) -> Document:
    """The columns that depend on the cases."""
    columns = [column for column in first | second if is_per_case(column)]

    def cells(row: Document) -> dict[tuple[str, ...], Document]:
        cases = cases_in(row)
        values = [row.get(column) or [None] * len(cases) for column in columns]
        return {case: dict(zip(columns, cell, strict=True)) for case, *cell in zip(cases, *values, strict=True)}

    def worth(cell: Document) -> int:
        """asv stores NaN for a case that was not selected, so a failure says more."""
        return 1 if cell["result"] is None else 0 if math.isnan(cell["result"]) else 2

    merged = _union(cells(first), cells(second), cells(ancestor) if ancestor else {}, worth)
    both = zip(first.get("params") or [], second.get("params") or [], strict=True)
    axes = [[*one, *(value for value in other if value not in one)] for one, other in both]
    filled = [merged.get(case, {"result": math.nan}) for case in itertools.product(*axes)]
    listed = {column: [cell.get(column) for cell in filled] for column in columns}
    return {"params": axes} | {
        c: values if any(v is not None for v in values) else None for c, values in listed.items()
    }


def _without_trailing_nulls(row: Iterable[Any]) -> list[Any]:
    values = list(row)
    while values and values[-1] is None:
        values.pop()
    return values


def benchmarks(first: Document, second: Document, ancestor: Document) -> Document:
    """This file describes the suite and holds no result, so a benchmark that one side removed stays removed."""
    removed = ancestor.keys() - (first.keys() & second.keys())
    return {name: each for name, each in _union(first, second, ancestor).items() if name not in removed}


def machine(first: Document, second: Document, ancestor: Document) -> Document:
    return second if first == ancestor else first


def contexts(first: Document, second: Document, ancestor: Document) -> Document:
    sides = (
        {commit: row["context"] for row in side.get("rows", []) for commit in row["commits"]}
        for side in (first, second, ancestor)
    )
    rows: dict[str, Document] = {}
    for commit, context in _union(next(sides), next(sides), next(sides)).items():
        rows.setdefault(canonical(context), {"context": context, "commits": []})["commits"].append(commit)
    return second | first | {"rows": list(rows.values())}


def by_rows(field: str, *identity: str) -> Rule:
    """For a list under `field`. Rows are the same if they agree in the keys `identity`, or given none, in all."""

    def rule(first: Document, second: Document, ancestor: Document) -> Document:
        ones, others, old = (
            {canonical([row.get(key) for key in identity] or row): row for row in side.get(field, [])}
            for side in (first, second, ancestor)
        )
        rows = _union(ones, others, old, lambda row: row.get("status") != "unchecked").values()
        return second | first | {field: sorted(rows, key=lambda row: row.get("date", ""))}

    return rule
