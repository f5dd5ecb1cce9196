"""Runs asv's own `publish`.

The plugin falls back on this where pixtrack is not installed, so it imports only asv and the standard library.
"""

import contextlib
import copy
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from asv.commands.publish import Publish
from asv.graph import Graph


def folders_of(conf: Any, root: Path) -> dict[str, Path]:
    """The folders that a site must not take over, by what they hold. `root` is that of the configuration."""
    return {
        "the configuration": root,
        "the repository": root / conf.repo,
        "the benchmarks": root / conf.benchmark_dir,
        "the results": root / conf.results_dir,
        "the environments": root / conf.env_dir,
    }


def write_stock_site(conf: Any, folder: Path, range_spec: str | None = None, pull: bool = False) -> None:
    """asv deletes `folder` first."""
    conf = copy.copy(conf)
    conf.html_dir = str(folder)
    with _finite_graphs():
        getattr(Publish, "stock_run", Publish.run)(conf, range_spec, pull)  # The plugin takes over `run`.


@contextlib.contextmanager
def _finite_graphs() -> Iterator[None]:
    """Given one infinite result, asv's step detection never ends, and takes all memory."""
    add_data_point = Graph.add_data_point

    def finite(value: Any) -> Any:
        return (
            list(map(finite, value)) if isinstance(value, list) else None if value in (math.inf, -math.inf) else value
        )

    def add_finite_point(graph: Any, revision: int, value: Any, weight: Any = None) -> None:
        add_data_point(graph, revision, finite(value), weight)

    Graph.add_data_point = add_finite_point
    try:
        yield
    finally:
        Graph.add_data_point = add_data_point
