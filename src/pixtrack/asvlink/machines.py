"""Describes the machine as asv does."""

import contextlib
import functools
import platform
from pathlib import Path
from typing import Any

from asv import util
from asv.machine import Machine, MachineCollection

from pixtrack.asvlink.project import Project
from pixtrack.errors import TrackerError


@functools.cache
def this_cpu() -> str:
    """What runs now, whatever the stored description says."""
    return str(util.get_cpu_info() or platform.machine())


def describe_machine(project: Project, name: str | None, suffix: str = "") -> dict[str, Any]:
    """What earlier results say, or what `asv machine` stored, or else what can be detected.

    Every field is part of a series' key in asv, so the first description of a name stays.
    """
    name = (name or Machine.get_unique_machine_name()).removesuffix(suffix)
    if Path(name).name != name or name.startswith("."):
        raise TrackerError(f"the machine name {name!r} cannot be the name of a folder")
    named = {"machine": name + suffix}
    with contextlib.suppress(util.UserError, OSError, ValueError, TypeError):
        return (
            dict(util.load_json(project.results_dir / named["machine"] / "machine.json", Machine.api_version)) | named
        )
    with contextlib.suppress(util.UserError):
        return dict(MachineCollection.load(name)) | named
    return dict(Machine.get_defaults()) | named
