"""An asv plugin that makes `asv publish` write pixtrack's site, and write it safely.

List it in asv.conf.json as `"plugins": [".pixtrack.asv_plugin"]`. Stock asv deletes html_dir before it checks anything.
With this plugin the site is moved in when complete, and replaces only what an earlier publish wrote.

asv loads it for every command. In a checkout it may do so as `src.pixtrack.asv_plugin`, with neither pixtrack nor its
dependencies installed, so no other package is imported until it publishes.
"""

from pathlib import Path
from typing import Any

from asv import util
from asv.commands.publish import Publish
from asv.console import log

from .vcs.environ import leave_hook


def setup() -> None:
    """Called by asv, perhaps more than once and under more than one module name."""
    leave_hook()
    if not hasattr(Publish, "stock_run"):
        Publish.stock_run, Publish.run = Publish.run, staticmethod(_publish)


def _publish(conf: Any, range_spec: str | None = None, pull: bool = True) -> None:
    try:
        from pixtrack.asvlink.project import Project
        from pixtrack.errors import TrackerError, describe
        from pixtrack.publishing.pipeline import publish
        from pixtrack.report.text import printable_lines
    except ModuleNotFoundError as error:
        return _publish_without_pixtrack(conf, range_spec, pull, error.name)
    try:
        # asv works in the folder of its configuration, and does not tell the file's name.
        project = Project(Path.cwd() / "asv.conf.json", conf, pull=pull)
        for warning in publish(project, range_spec, quiet=False):
            log.warning(printable_lines(warning))
    except (TrackerError, OSError) as error:
        raise util.UserError(printable_lines(describe(error))) from error


def _publish_without_pixtrack(conf: Any, range_spec: str | None, pull: bool, missing: str | None) -> None:
    # Relative imports, which work under either of this module's names.
    from .asvlink.stock_site import folders_of, write_stock_site
    from .errors import TrackerError
    from .storage import site_folder

    try:
        with site_folder.replacing(Path(conf.html_dir), folders_of(conf, Path.cwd())) as folder:
            write_stock_site(conf, folder, range_spec, pull)
    except TrackerError as error:
        raise util.UserError(str(error)) from error
    log.warning(
        f"Wrote asv's stock site only, because {missing} is not installed beside asv. "
        "For pixtrack's site, install pixprep here (`pip install .` in its checkout) and publish again."
    )
