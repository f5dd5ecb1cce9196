"""Lists a configuration's environments, whether or not their Pythons are installed."""

import copy
from typing import Any

from asv import environment, util

from pixtrack.asvlink.pytest_env import with_pytest


def configured_environments(conf: Any, python: str | None, *, pytest: bool) -> dict[str, dict[str, str]]:
    """The requirements of each, by asv's name for it. The other arguments do what `--python` and `--pytest` do."""
    conf = copy.copy(conf)
    conf.matrix = with_pytest(conf.matrix) if pytest else conf.matrix
    tool = conf.environment_type or "virtualenv"
    try:
        entries = environment.iter_matrix(tool, [python] if python else conf.pythons, conf)
        parsed = list(map(environment._parse_matrix_entries, entries))
    except util.UserError:  # Measuring will name the slip, which need not stop the site.
        return {}
    return {environment.get_env_name(tool, *each): each[1] for each in parsed}
