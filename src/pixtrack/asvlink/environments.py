"""The environments that a configuration names, under the names that asv gives them."""

import copy
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from asv import environment, util

from pixtrack.environments import conda, pythons
from pixtrack.environments.dependencies import Declared
from pixtrack.environments.pythons import Python
from pixtrack.errors import TrackerError

_VENVS = "virtualenv", "uv"
_ASV_TOOLS = "build", "asv_runner", "pympler"  # which asv installs in every environment


@dataclass(frozen=True)
class Environment:
    """One entry of the matrix. Its name and requirements are part of every stored result."""

    tool: str
    python: str
    requirements: dict[str, str]
    tagged_variables: dict[tuple[str, str], str]
    tool_requirements: dict[str, str]  # of asv's own tools and the build's. A pin on one is no part of the name

    @property
    def name(self) -> str:
        python = self.python.removeprefix("py") if self.tool in _VENVS else self.python
        return str(environment.get_env_name(self.tool, python, self.requirements, self.tagged_variables))

    @property
    def env_vars(self) -> dict[str, str]:
        return {name: value for (_, name), value in self.tagged_variables.items()}

    @property
    def build_env_vars(self) -> dict[str, str]:
        return {name: value for (tag, name), value in self.tagged_variables.items() if tag == "build"}

    @property
    def plugin(self) -> Any:
        """asv's class for a tool that only it can drive: py-rattler, or that of a plugin."""
        if self.tool in (*_VENVS, "conda", "existing"):
            return None
        return next((cls for cls in util.iter_subclasses(environment.Environment) if cls.tool_name == self.tool), None)

    @property
    def conda_tool(self) -> str | None:
        return conda.find_tool(self.tool) if self.tool in conda.TYPES and not self.plugin else None

    @property
    def brings_python(self) -> bool:
        return bool(self.plugin or self.conda_tool)

    @property
    def conda_specs(self) -> list[str]:
        listed = self.requirements.items() if self.tool in conda.TYPES else ()
        return [_with_version(key, "=", version) for key, version in listed if not key.startswith("pip+")]

    @property
    def pip_requirements(self) -> list[str]:
        """The rest of the matrix, as lines of a requirements file."""
        listed = self.requirements | {key: version for key, version in self.tool_requirements.items() if version}
        return [
            _with_version(key.removeprefix("pip+"), "==", version)
            for key, version in listed.items()
            if key.startswith("pip+") or self.tool not in conda.TYPES
        ]


def _with_version(name: str, operator: str, version: str) -> str:
    if re.match(r"[\w+]+://", version):
        return f"{name} @ {version}"
    return f"{name}{operator}{version}" if version[:1].isdigit() else f"{name} {version}".strip()


def listed_environments(conf: Any, root: Path) -> list[Environment]:
    """All of the configuration in the folder `root`, whether or not they can run here."""
    tools = [f"pip+{each}" for each in (*_ASV_TOOLS, *Declared(root).build_requirements)]
    found = []
    try:
        for entries in environment.iter_matrix(conf.environment_type, conf.pythons, conf):
            texts = {key: str(value) for key, value in entries.items()}
            python, requirements, variables = environment._parse_matrix_entries(texts)
            of_tools = {key: requirements.pop(key, "") for key in dict.fromkeys(tools)}
            found.append(Environment(conf.environment_type, python, requirements, variables, of_tools))
    except util.UserError as error:
        raise TrackerError(f"could not list the environments: {error}") from error
    return found


def runnable(listed: list[Environment], interpreter: Python | None) -> list[Environment]:
    """Those whose Python is installed, or comes with their tool."""
    if not listed or interpreter or listed[0].tool == "existing" or listed[0].brings_python:
        return listed
    if listed[0].tool not in (known := (*_VENVS, *conda.TYPES)):
        raise TrackerError(f'"environment_type" should be one of {", ".join(known)}, got "{listed[0].tool}"')
    installed = set(filter(pythons.installed, {env.python for env in listed}))
    return [env for env in listed if env.python in installed]


def configured_environments(conf: Any, root: Path, python: str | None, *, pytest: bool) -> dict[str, dict[str, str]]:
    """The requirements of each, by name. `python` and `pytest` do what the options of those names do."""
    conf = copy.copy(conf)
    conf.matrix = with_pytest(conf.matrix) if pytest else conf.matrix
    conf.pythons = [python] if python else conf.pythons
    try:
        return {env.name: env.requirements for env in listed_environments(conf, root)}
    except TrackerError:  # Measuring will name the slip, which need not stop the site.
        return {}


def with_pytest(matrix: dict[str, Any]) -> dict[str, Any]:
    """That gives the environments names of their own, so the tests' packages stay out of those of an asv suite."""
    sections = matrix if matrix.keys() & {"req", "env", "env_nobuild"} else {"req": matrix}
    listed = sections.get("req", {})
    return sections if listed.keys() & {"pytest", "pip+pytest"} else sections | {"req": listed | {"pytest": ""}}
