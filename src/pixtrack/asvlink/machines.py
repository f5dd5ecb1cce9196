"""Describes the machine as asv does."""

import contextlib
import functools
import platform
from pathlib import Path
from typing import Any

from asv import util
from asv.machine import Machine, MachineCollection

from pixtrack.asvlink.project import Project
from pixtrack.asvlink.results import read_machine
from pixtrack.errors import CorruptFileError, TrackerError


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
    with contextlib.suppress(CorruptFileError):
        if stored := read_machine(project.results_dir / named["machine"]):
            return stored | named
    with contextlib.suppress(util.UserError):
        return dict(MachineCollection.load(name)) | named
    return dict(Machine.get_defaults()) | named
