"""Adds our pages to the site that asv has just written."""

import importlib.util
import math
import shutil
import time
from pathlib import Path
from typing import Any

import jinja2

from pixtrack.asv_plugin import Collated
from pixtrack.asvlink.project import Project
from pixtrack.errors import TrackerError
from pixtrack.model.quantity import number, quantity
from pixtrack.report import peers_terminal
from pixtrack.site import cards, datafiles, findings, leaderboard, wording
from pixtrack.site.asv_feed import write_feed
from pixtrack.site.asv_history import read_history

HERE = Path(__file__).parent


def publish_site(conf: Any, collated: Collated) -> list[str]:
    """Returns warnings."""
    folder = Path(conf.html_dir)
    history = read_history(conf, collated)
    peers_dir = _peers_dir(conf, history.problems)
    stored = leaderboard.load_editions(peers_dir or Path(conf.results_dir).absolute(), history.problems)
    sections = findings.sections(history)

    (folder / "index.html").rename(folder / "asv.html")
    _copy_assets(folder / "assets")
    datafiles.write_scripts(history, folder / "data")
    datafiles.write_changes(history, folder / "changes.json")
    write_feed(history.project, sections["regressions"], folder / "regressions.xml")

    pages: dict[str, dict[str, Any]] = {
        "index.html": sections
        | {
            "cards": cards.cards(history),
            "failures": findings.failures(history),
            "context_changes": findings.context_changes(history),
        },
        "benchmark.html": {},
        "compare.html": {},
    }
    if peers_dir or stored:
        pages |= leaderboard.pages(stored)
    templates = _templates()
    shared = {"history": history, "pages": list(pages), "published": time.time_ns() // 10**6}
    for name, context in pages.items():
        template = context.get("template", name)
        text = templates.get_template(template).render(page=name, tab=template, **shared, **context)
        (folder / name).write_text(text, encoding="utf-8", errors="replace")
    return history.problems


def _peers_dir(conf: Any, problems: list[str]) -> Path | None:
    """Where the rivals' results are, if they have a configuration of their own."""
    config = getattr(conf, "pixtrack", {}).get("peers")
    try:
        return Project(Path(config)).results_dir if config else None
    except TrackerError as error:
        problems.append(f"There is no leaderboard: {str(error).replace(f'{Path.cwd()}/', '')}")
        return None


def _copy_assets(target: Path) -> None:
    plotly = importlib.util.find_spec("plotly")
    if not plotly or not plotly.origin:
        raise TrackerError("the site's charts need plotly. Install it with `pip install plotly`")
    target.mkdir()
    for asset in *(HERE / "assets").iterdir(), Path(plotly.origin).parent / "package_data" / "plotly.min.js":
        shutil.copyfile(asset, target / asset.name)


def _templates() -> jinja2.Environment:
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
        "counted": wording.count,
        "day": wording.day,
        "times": lambda ratio: peers_terminal.times(ratio).replace("x", "\N{MULTIPLICATION SIGN}"),
        "spread": peers_terminal.spread,
        "threads": peers_terminal.threads,
        "log": math.log,
        "measure_name": cards.measure_name,
    }
    templates.globals["spark_box"] = f"0 0 {cards.WIDTH} {cards.HEIGHT}"
    return templates
