"""Explanations with their flame graphs, as one page that needs no network."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import jinja2

from pixtrack.model.explanation import Explanation
from pixtrack.report import explain_wording, flame_graph
from pixtrack.report.text import printable


def render(header: Mapping[str, str], explanations: Sequence[Explanation]) -> str:
    from plotly.offline import get_plotlyjs  # Here, because every command would wait for it.

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"printable": printable, "figure": flame_graph.figure}
    page = templates.get_template("explanations.html")
    return page.render(header=header, explanations=explanations, wording=explain_wording, plotly=get_plotlyjs())
