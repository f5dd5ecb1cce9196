"""An asv plugin that makes `asv publish` write pixtrack's site, and write it safely.

Stock asv deletes html_dir before it checks anything. With this plugin the site is built beside it
and moved in when complete, and html_dir/README.md stays. List it in asv.conf.json as
`"plugins": [".pixtrack.asv_plugin"]`. asv loads it for every command, and pixtrack's dependencies
may be missing, so it imports only asv and the standard library until it publishes.
"""

import copy
import math
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from asv import util
from asv.commands.publish import Publish
from asv.console import log
from asv.graph import Graph
from asv.publishing import OutputPublisher

KEPT = {"README.md"}


class Collated(NamedTuple):
    """What asv hands to its own pages."""

    repo: Any
    benchmarks: Any
    graphs: Any
    revisions: dict[str, int]


def setup() -> None:
    """Called by asv, perhaps more than once and under more than one module name."""
    if hasattr(Publish, "stock_run"):
        return

    class Pixtrack(OutputPublisher):  # type: ignore[misc]
        name, button_label, description = "pixtrack", "Overview", "What got slower, and where"

        @classmethod
        def publish(cls, conf: Any, *collated: Any) -> None:
            conf.collated = Collated(*collated)  # the site comes last, once asv has written its own

    Publish.pixtrack_publisher = Pixtrack  # asv finds publishers through weak references
    Publish.stock_run = Publish.run
    Publish.run = staticmethod(_publish)
    Graph.stock_add_data_point = Graph.add_data_point
    Graph.add_data_point = _add_finite_point


def _add_finite_point(graph: Any, revision: int, value: Any, weight: Any = None) -> None:
    """Given one infinite result, asv's step detection never ends, and takes all memory."""

    def finite(each: Any) -> Any:
        return None if each in (math.inf, -math.inf) else each

    graph.stock_add_data_point(revision, list(map(finite, value)) if isinstance(value, list) else finite(value), weight)


def _publish(conf: Any, *args: Any, **kwargs: Any) -> None:
    site = Path(conf.html_dir).resolve()
    site.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{site.name}-", dir=site.parent) as folder:
        new, old = Path(folder, "new"), Path(folder, "old")
        staged = copy.copy(conf)
        staged.html_dir = str(new)
        Publish.stock_run(staged, *args, **kwargs)
        _add_site(staged)
        _move_entries(site, old)
        _move_entries(new, site)


def _add_site(conf: Any) -> None:
    try:
        from pixtrack.errors import TrackerError
        from pixtrack.site.build import publish_site
    except ModuleNotFoundError as error:
        log.warning(
            f"Wrote asv's stock site only, because {error.name} is not installed beside asv. "
            "For pixtrack's site, install pixprep here (`pip install .` in its checkout) and publish again."
        )
        return
    try:
        for warning in publish_site(conf, conf.collated):
            log.warning(warning)
    except TrackerError as error:
        raise util.UserError(str(error)) from error


def _move_entries(source: Path, target: Path) -> None:
    target.mkdir(exist_ok=True)
    for entry in list(source.iterdir()) if source.exists() else []:
        if entry.name not in KEPT:
            entry.rename(target / entry.name)
