"""Writes the pages, with their scripts and data.

A step is put into words once, in wording.py, for every page and the feed. The scripts in assets/ are classic scripts
with no build step, because a page opened from file:// can load no modules. Plotly's is copied from its Python package.
"""

import functools
import importlib.util
import shutil
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import jinja2

from pixtrack.errors import TrackerError
from pixtrack.model.edition import Edition
from pixtrack.model.quantity import change, number, quantity
from pixtrack.model.standings import label
from pixtrack.report import explain, peers
from pixtrack.report.text import count
from pixtrack.site import answers, cards, datafiles, findings, leaderboard, trend, wording
from pixtrack.site.content import History

HERE = Path(__file__).parent


def write_pages(history: History, editions: Sequence[Edition] | None, folder: Path) -> None:
    """`editions` come newest first. With None, the project has no rivals, and the site no pages for them."""
    _copy_assets(folder / "assets")
    published = time.time_ns() // 10**6
    datafiles.write_scripts(history, folder / "data", published)
    datafiles.write_changes(history, folder / "changes.json")

    overview = {
        "trends": trend.trends(history),
        "cards": cards.cards(history),
        "failures": findings.failures(history),
        "context_notes": findings.context_notes(history),
    }
    pages: dict[str, dict[str, Any]] = {
        "index.html": findings.sections(history) | overview,
        "benchmark.html": {},
        "compare.html": {},
    }
    if editions is not None:
        pages |= leaderboard.pages(editions)
    shared = {"history": history, "pages": list(pages), "published": published}
    explained = (each for each in history.changes if each.explanation)
    pages |= {findings.why_page(history, each): {"template": "why.html", "change": each} for each in explained}
    for name, context in pages.items():
        template = context.get("template", name)
        text = templates().get_template(template).render(page=name, tab=template, **shared, **context)
        (folder / name).write_text(text, encoding="utf-8", errors="replace")


def _copy_assets(target: Path) -> None:
    plotly = importlib.util.find_spec("plotly")
    if not plotly or not plotly.origin:
        raise TrackerError("the site's charts need plotly. Install it with `pip install plotly`")
    target.mkdir()
    for asset in *(HERE / "assets").iterdir(), Path(plotly.origin).parent / "package_data" / "plotly.min.js":
        shutil.copyfile(asset, target / asset.name)


def _of_history(function: Callable[..., str]) -> Callable[..., str]:
    """For a template, which leaves out the first argument."""
    return jinja2.pass_context(lambda context, *arguments: function(context["history"], *arguments))


@functools.cache
def templates() -> jinja2.Environment:
    environment = explain.html_templates(HERE / "templates")
    environment.filters |= {
        "number": number,
        "quantity": quantity,
        "size": wording.size,
        "levels": _of_history(wording.levels),
        "basis": _of_history(wording.basis),
        "remains": _of_history(wording.remains),
        "why": explain.summary,
        "rows": explain.rows,
        "remarks": explain.findings,
        "change": change,
        "upgrade": wording.upgrade,
        "short_names": trend.short_names,
        "drawing": trend.drawing,
        "label": label,
        "search_params": cards.search_params,
        "why_page": _of_history(findings.why_page),
        "case_name": wording.case_name,
        "search_words": cards.search_words,
        "counted": count,
        "day": wording.day,
        "times": peers.times,
        "spread": peers.spread,
        "threads": peers.threads,
        "answer": answers.answer,
        "outcome": leaderboard.outcome,
        "leader": leaderboard.leader,
        "unfolded": leaderboard.unfolded,
        "measure_name": cards.measure_name,
    }
    links = findings.chart_link, findings.compare_link, trend.release_link
    environment.globals |= {link.__name__: _of_history(link) for link in links}
    environment.globals["spark_box"] = f"0 0 {cards.WIDTH} {cards.HEIGHT}"
    return environment
