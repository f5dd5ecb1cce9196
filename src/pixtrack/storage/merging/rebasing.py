"""Brings results that were begun apart onto one curve.

Two jobs that each measure a case for the first time give it different anchors, and perhaps describe the machine
differently. The merge keeps one anchor and one description, so the other side's results have to be restated in them.
"""

import re
import statistics
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from pixtrack.storage.ledger import PAIRED
from pixtrack.storage.merging.documents import Document, canonical, cases_in, rows_of

Documents = Mapping[str, Document]  # by path in the results folder

_TIMES = "result", "stats_ci_99_a", "stats_ci_99_b", "stats_q_25", "stats_q_75"


def rebase(first: Documents, second: Documents, ancestor: Documents) -> None:
    """Changes the documents of `second`."""
    for name in first.keys() & second.keys():
        path = PurePosixPath(name)
        if path.match(f"*{PAIRED}/machine.json") and name not in ancestor:
            described = {key: value for key, value in first[name].items() if key != "version"}
            for results in _result_files(second, path.parts[0], ".*").values():
                results["params"] |= described
        elif path.match("*/ledger/*/anchors.ledger"):
            _rescale(path, first, second, ancestor)


def _rescale(anchors: PurePosixPath, first: Documents, second: Documents, ancestor: Documents) -> None:
    """By the ratio at the commits that both measured. Without one, the jump remains, to be checked like any step."""
    kept, dropped, old = (
        {canonical(row["case"]): row for row in side.get(str(anchors), {}).get("rows", [])}
        for side in (first, second, ancestor)
    )
    contested = {case for case in kept.keys() & dropped.keys() - old.keys() if kept[case] != dropped[case]}
    ones, others = (_result_files(side, anchors.parts[0], re.escape(anchors.parent.name)) for side in (first, second))

    ratios = defaultdict(list)
    for name in ones.keys() & others.keys():
        values = {case: row["result"][index] for case, row, index in _positive(ones[name])}
        for case, row, index in _positive(others[name]):
            if case in contested and case in values:
                ratios[case].append(values[case] / row["result"][index])
    factors = {case: statistics.median(each) for case, each in ratios.items()}

    for results in others.values():
        for case, row, index in _positive(results):
            for column in _TIMES:
                if case in factors and row.get(column) and row[column][index]:
                    row[column][index] *= factors[case]
    for name in "steps.ledger", "drifts.ledger":
        for step in second.get(str(anchors.with_name(name)), {}).get("rows", []):
            if factor := factors.get(canonical(step["case"])):
                step |= {"before": step["before"] * factor, "after": step["after"] * factor}


def _result_files(documents: Documents, machine: str, env_pattern: str) -> dict[str, Document]:
    pattern = re.compile(rf"{re.escape(machine)}/[0-9a-f]{{8}}-{env_pattern}\.json")
    return {name: document for name, document in documents.items() if pattern.fullmatch(name)}


def _positive(results: Document) -> Iterator[tuple[str, Document, int]]:
    """Each case with a value above 0, as the ledger names it, with its row and its place in that row's lists."""
    for name, row in rows_of(results).items():
        for index, (params, value) in enumerate(zip(cases_in(row), row.get("result") or [], strict=False)):
            if value and value > 0:
                yield canonical({"name": name, "params": params, "version": row.get("version") or ""}), row, index
