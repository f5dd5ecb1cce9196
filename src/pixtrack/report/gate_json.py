"""The gate's report for programs. docs/formats.md lists its keys."""

import dataclasses
import json
import math

from pixtrack.model.comparison import Comparison
from pixtrack.storage.reports import VERSION


def render(comparison: Comparison) -> str:
    """Strict JSON: a value that is not finite is null."""
    document = dataclasses.asdict(dataclasses.replace(comparison, rows=comparison.ordered()))
    cases = [
        {key: None if isinstance(value, float) and not math.isfinite(value) else value for key, value in row.items()}
        for row in document.pop("rows")
    ]
    summary = {"geometric_mean": comparison.geometric_mean(), "cases": cases}
    return json.dumps({"version": VERSION} | document | summary, indent=1)
