"""A differential flame graph, as a figure for plotly.js: an icicle chart that grows upwards."""

import html
from typing import Any

from pixtrack.model.explanation import Call, Explanation
from pixtrack.model.quantity import seconds
from pixtrack.report.explain_wording import brief, signed

# Orange against blue, as on the site. Black text can be read on all three.
_FASTER, _SAME, _SLOWER = "#5ab4e5", "#e4e6eb", "#ff8a3d"
_ROW_PIXELS = 24
_FAINTEST_SCALE = 0.05  # of the whole time. On a finer scale, noise alone would get the full colour.


def figure(explanation: Explanation) -> dict[str, Any]:
    """For `Plotly.newPlot(element, figure)`. A box is as wide as its time on the slower side, and coloured by its gain.

    The explanation must have calls.
    """
    calls = explanation.calls
    widths = [call.base if explanation.ratio and explanation.ratio < 1 else call.head for call in calls]
    own_widths, depths = widths.copy(), [1] * len(calls)
    for index, call in enumerate(calls):
        if call.parent is not None:
            own_widths[call.parent] -= widths[index]
            depths[index] = depths[call.parent] + 1
    gains = [call.head - call.base for call in calls]
    scale = max(*map(abs, gains), _FAINTEST_SCALE * widths[0])
    trace = {
        "type": "icicle",
        "ids": list(map(str, range(len(calls)))),
        "parents": ["" if call.parent is None else str(call.parent) for call in calls],
        "labels": [_text(call.function) for call in calls],
        "values": [max(width, 0) for width in own_widths],
        "hovertext": list(map(_tooltip, calls)),
        "hoverinfo": "text",
        "hoverlabel": {"align": "left"},
        "textposition": "middle left",
        "textfont": {"color": "#1a1f29", "size": 12},
        "tiling": {"orientation": "v", "flip": "y"},
        "pathbar": {"visible": False},
        "leaf": {"opacity": 1},
        "marker": {
            "colors": gains,
            "colorscale": [[0, _FASTER], [0.5, _SAME], [1, _SLOWER]],
            "cmin": -scale,
            "cmax": scale,
            "line": {"width": 1, "color": "#ffffff"},
        },
    }
    layout = {
        "height": _ROW_PIXELS * max(*depths, 4),
        "margin": dict.fromkeys("tblr", 0),
        "paper_bgcolor": "rgba(0, 0, 0, 0)",
        "uniformtext": {"minsize": 11, "mode": "hide"},
    }
    return {"data": [trace], "layout": layout, "config": {"displayModeBar": False, "responsive": True}}


def _text(text: str) -> str:
    """plotly reads some tags, links among them."""
    return html.escape(brief(text), quote=False)


def _tooltip(call: Call) -> str:
    figures = f"{seconds(call.base)} → {seconds(call.head)} ({signed(call.head - call.base)})"
    return "<br>".join(filter(None, [f"<b>{_text(call.function)}</b>", _text(call.file), figures]))
