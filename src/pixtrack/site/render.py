"""Writes the pages, with their scripts and data."""

import functools
import importlib.util
import shutil
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2

from pixtrack.errors import TrackerError
from pixtrack.model.edition import Edition
from pixtrack.model.quantity import number, quantity
from pixtrack.report import peers
from pixtrack.report.text import count
from pixtrack.site import answers, cards, datafiles, explanations, findings, leaderboard, wording
from pixtrack.site.content import History

HERE = Path(__file__).parent


def write_pages(history: History, editions: Sequence[Edition] | None, folder: Path) -> None:
    """`editions` come newest first. With None, the project has no rivals, and the site no pages for them."""
    _copy_assets(folder / "assets")
    published = time.time_ns() // 10**6
    datafiles.write_scripts(history, folder / "data", published)
    datafiles.write_changes(history, folder / "changes.json")

    overview = {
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
    templates = _templates(history)
    shared = {"history": history, "pages": list(pages), "published": published}
    for name, context in (pages | explanations.pages(history)).items():
        template = context.get("template", name)
        text = templates.get_template(template).render(page=name, tab=template, **shared, **context)
        (folder / name).write_text(text, encoding="utf-8", errors="replace")


def _copy_assets(target: Path) -> None:
    plotly = importlib.util.find_spec("plotly")
    if not plotly or not plotly.origin:
        raise TrackerError("the site's charts need plotly. Install it with `pip install plotly`")
    target.mkdir()
    for asset in *(HERE / "assets").iterdir(), Path(plotly.origin).parent / "package_data" / "plotly.min.js":
        shutil.copyfile(asset, target / asset.name)


def _templates(history: History) -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(HERE / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "number": number,
        "quantity": quantity,
        "size": wording.size,
        "levels": functools.partial(wording.levels, history),
        "basis": functools.partial(wording.basis, history),
        "remains": functools.partial(wording.remains, history),
        "why": wording.why,
        "why_page": functools.partial(explanations.page_name, history),
        "case_name": wording.case_name,
        "search_words": cards.search_words,
        "counted": count,
        "day": wording.day,
        "times": answers.times,
        "spread": peers.spread,
        "threads": peers.threads,
        "answer": answers.answer,
        "outcome": leaderboard.outcome,
        "leader": leaderboard.leader,
        "unfolded": leaderboard.unfolded,
        "measure_name": cards.measure_name,
    }
    templates.globals["spark_box"] = f"0 0 {cards.WIDTH} {cards.HEIGHT}"
    return templates
