"""Explanations for programs. docs/explain.md lists the keys."""

import dataclasses
import json
from collections.abc import Sequence

from pixtrack.model.explanation import Explanation

VERSION = 1


def render(base: str, head: str, explanations: Sequence[Explanation]) -> str:
    cases = list(map(dataclasses.asdict, explanations))
    return json.dumps({"version": VERSION, "base": base, "head": head, "cases": cases}, indent=1, allow_nan=False)
