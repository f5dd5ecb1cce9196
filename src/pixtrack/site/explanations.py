"""A page for each step that has an explanation."""

import hashlib
from typing import Any

from pixtrack.report import explain_wording, flame_graph
from pixtrack.site.content import Change, History
from pixtrack.site.findings import chart_link


def page_name(history: History, change: Change) -> str:
    """It stays the same from one publishing to the next."""
    source = history.sources[change.source]
    identity = repr(
        (str(history.case_id(change.series)), source.machine, source.env, history.commits[change.base].hash)
    )
    return f"why-{history.commits[change.commit].hash[:8]}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}.html"


def pages(history: History) -> dict[str, dict[str, Any]]:
    """By file name."""
    return {
        page_name(history, change): {
            "template": "why.html",
            "change": change,
            "link": chart_link(history, history.benchmarks[change.name], change.source, change.commit, [change.case]),
            "rows": explain_wording.rows(explanation),
            "remarks": [*explain_wording.findings(explanation), *explanation.notes],
            "figure": flame_graph.figure(explanation) if explanation.calls else None,
        }
        for change in history.changes
        if (explanation := change.explanation)
    }
