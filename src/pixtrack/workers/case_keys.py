"""The keys under which a case is stored: its version, and the text of each parameter.

They are asv's own, except where asv's would differ between two processes or two builds. asv gets away with that by
running a case by its position, but a history, and the two sides of a pair, have to agree on what a case is.
"""

from __future__ import annotations

import ast
import contextlib
import hashlib
import inspect
import numbers
import os
import re
import sys
from collections.abc import Sequence
from typing import Any

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_BRACES = re.compile(r"\{[^{}]+\}")


class _Text(str):
    """Stands in for a value whose repr it is."""

    __repr__ = str.__str__


def version(benchmark: Any) -> str:
    """asv takes anything named `version` for one, even the function or module that the suite imported by that name."""
    from asv_runner.benchmarks._base import _get_first_attr

    declared = _get_first_attr(benchmark._attr_sources, "version", "")
    if inspect.ismodule(declared) or (not isinstance(declared, str) and _ADDRESS.search(str(declared))):
        return hashlib.sha256(benchmark.code.encode()).hexdigest()
    return str(benchmark.version)


def direction(benchmark: Any) -> dict[str, Any]:
    """A `track_` benchmark's `higher_is_better`. Like asv's own attributes, its class or module may set it."""
    from asv_runner.benchmarks._base import _get_first_attr
    from asv_runner.benchmarks.track import TrackBenchmark

    declared = _get_first_attr(benchmark._attr_sources, "higher_is_better", False)
    if not isinstance(benchmark, TrackBenchmark) or declared is False:
        return {}
    return {"higher_is_better": declared if isinstance(declared, int) else repr(declared)}


def by_repr(axis: Sequence[object]) -> list[str]:
    """Without addresses and the environment's path, and with sets in order. Equal ones are numbered, as by asv."""
    from asv_runner.benchmarks._base import _unique_param_ids

    return list(_unique_param_ids([[_Text(_steady_repr(value)) for value in axis]])[0])


def by_position(axis: Sequence[object]) -> list[str]:
    """For values that have no steady repr, such as random arrays."""
    return [f"<{type(value).__name__} #{position}>" for position, value in enumerate(axis)]


def choose(benchmark: Any, keys: Sequence[str]) -> None:
    """Sets the benchmark to the case that has these keys."""
    missing = LookupError(f"{benchmark.name} has no case {list(keys)} with this build")
    if len(keys) != len(benchmark._params):
        raise missing
    index = 0
    for key, axis, asvs in zip(keys, benchmark._params, benchmark.params):
        spellings = asvs if key in asvs else by_repr(axis) + by_position(axis)
        if key not in spellings:
            raise missing
        index = index * len(axis) + spellings.index(key) % len(axis)
    benchmark.set_param_idx(index)


def _steady_repr(value: object) -> str:
    text = repr(value)
    if isinstance(value, (set, frozenset)) and _is_unordered(value):
        text = text[: text.index("{")] + _in_order(value) + text[text.rindex("}") + 1 :] if "{" in text else text
    elif not isinstance(value, (str, bytes)):
        text = _BRACES.sub(_ordered_literal, _ADDRESS.sub("", text))
    environment = sys.prefix + os.sep
    return re.sub(f" from '{re.escape(environment)}[^']*'>", ">", text).replace(environment, "{env_dir}" + os.sep)


def _ordered_literal(braces: re.Match[str]) -> str:
    with contextlib.suppress(ValueError, SyntaxError, TypeError):
        value = ast.literal_eval(braces[0])
        if isinstance(value, set) and _is_unordered(value):
            return _in_order(value)
    return braces[0]


def _is_unordered(items: set[Any] | frozenset[Any]) -> bool:
    """Numbers hash alike in every process, so a set of them keeps the order that asv stores."""
    return not all(isinstance(item, numbers.Number) for item in items)


def _in_order(items: set[Any] | frozenset[Any]) -> str:
    return "{" + ", ".join(sorted(map(_steady_repr, items))) + "}"
