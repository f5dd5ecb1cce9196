"""Lends asv_runner to the processes that measure."""

from pathlib import Path

import asv_runner


def runner_folder(scratch: Path) -> Path:
    """A folder that holds only our own asv_runner, which an environment may lack or have in another version."""
    link = scratch / "runner" / "asv_runner"
    if not link.exists():
        link.parent.mkdir(parents=True)
        link.symlink_to(Path(asv_runner.__file__).parent)
    return link.parent
