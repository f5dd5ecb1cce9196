"""Has asv make the environments for a suite of pytest tests."""

import json
from pathlib import Path
from typing import Any

from pixtrack.asvlink.calls import calling_asv
from pixtrack.suites import pytest_project


def with_pytest(matrix: dict[str, Any]) -> dict[str, Any]:
    """That gives the environments names of their own, so the tests' packages stay out of those of an asv suite."""
    sections = matrix if matrix.keys() & {"req", "env", "env_nobuild"} else {"req": matrix}
    listed = sections.get("req", {})
    return sections if listed.keys() & {"pytest", "pip+pytest"} else sections | {"req": listed | {"pytest": ""}}


def install_requirements(env: Any, tests: Path) -> None:
    """They are not in the matrix, which mangles version ranges, and would start a new history whenever one changes."""
    wanted = pytest_project.requirements(tests)
    stamp = Path(env._path, "pixtrack-requirements.json")
    if stamp.exists() and stamp.read_text(encoding="utf-8") == json.dumps(wanted):
        return
    env._set_installed_commit_hash(None)  # One of them may depend on the project, and replace its build.
    with calling_asv(stamp.parent, f"install what the tests need in {env.name}"):
        env.run(["-m", "pip", "install", *wanted], cwd=stamp.parent)
    stamp.write_text(json.dumps(wanted), encoding="utf-8")
