"""The environments that a configuration names."""

import copy
import json
from pathlib import Path
from typing import Any

from asv import environment, util

from pixtrack.asvlink.calls import calling_asv
from pixtrack.environments import survey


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


def with_pytest(matrix: dict[str, Any]) -> dict[str, Any]:
    """That gives the environments names of their own, so the tests' packages stay out of those of an asv suite."""
    sections = matrix if matrix.keys() & {"req", "env", "env_nobuild"} else {"req": matrix}
    listed = sections.get("req", {})
    return sections if listed.keys() & {"pytest", "pip+pytest"} else sections | {"req": listed | {"pytest": ""}}


def install_requirements(env: Any, tests: Path) -> None:
    """They are not in the matrix, which mangles version ranges, and would start a new history whenever one changes."""
    wanted = survey.requirements(tests)
    stamp = Path(env._path, "pixtrack-requirements.json")
    if stamp.exists() and stamp.read_text(encoding="utf-8") == json.dumps(wanted):
        return
    env._set_installed_commit_hash(None)  # One of them may depend on the project, and replace its build.
    with calling_asv(stamp.parent, f"install what the tests need in {env.name}"):
        env.run(["-m", "pip", "install", *wanted], cwd=stamp.parent)
    stamp.write_text(json.dumps(wanted), encoding="utf-8")
