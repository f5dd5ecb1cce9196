"""An asv plugin that makes `asv publish` safe for the folder that it writes to.

Stock asv deletes html_dir before it checks anything. With this plugin the site is built beside it
and moved in when complete, and html_dir/README.md stays. List it in asv.conf.json as
`"plugins": [".pixtrack.asv_plugin"]`. asv loads it for every command, and pixtrack's dependencies
may be missing, so it imports only asv and the standard library.
"""

import copy
import tempfile
from pathlib import Path
from typing import Any

from asv.commands.publish import Publish

KEPT = {"README.md"}


def setup() -> None:
    """Called by asv, perhaps more than once and under more than one module name."""
    if hasattr(Publish, "stock_run"):
        return
    Publish.stock_run = Publish.run
    Publish.run = staticmethod(_publish)


def _publish(conf: Any, *args: Any, **kwargs: Any) -> None:
    site = Path(conf.html_dir).resolve()
    site.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{site.name}-", dir=site.parent) as folder:
        new, old = Path(folder, "new"), Path(folder, "old")
        staged = copy.copy(conf)
        staged.html_dir = str(new)
        Publish.stock_run(staged, *args, **kwargs)
        _move_entries(site, old)
        _move_entries(new, site)


def _move_entries(source: Path, target: Path) -> None:
    target.mkdir(exist_ok=True)
    for entry in list(source.iterdir()) if source.exists() else []:
        if entry.name not in KEPT:
            entry.rename(target / entry.name)
