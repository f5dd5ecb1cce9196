"""Says what to install where pixprep was installed without the tracker's dependencies."""

import importlib.metadata
import re
import shlex
import sys

DISTRIBUTION = "pixprep"


def advice() -> str | None:
    """None if nothing is missing."""
    required = [each for each in importlib.metadata.requires(DISTRIBUTION) or [] if "extra ==" not in each]
    missing = [each for each in required if not _is_installed(each)]
    if not missing:
        return None
    command = shlex.join([sys.executable, "-m", "pip", "install", *missing])
    return (
        f"the tracker needs packages that are not installed. The kernels work without them. To add them:\n  {command}"
    )


def _is_installed(requirement: str) -> bool:
    name = re.split(r"[^\w.-]", requirement)[0]
    return any(importlib.metadata.distributions(name=name))
