"""A first configuration and a first benchmark, and the templates that `init` fills in."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jinja2
from packaging.version import Version

from pixtrack.asvlink.config import CONFIG_NAMES
from pixtrack.asvlink.project import BUILD_COMMAND, INSTALL_COMMANDS
from pixtrack.environments import pythons
from pixtrack.environments.survey import Survey, survey, text_of
from pixtrack.errors import TrackerError
from pixtrack.forge.addresses import address_of
from pixtrack.vcs import git

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("pixtrack.scaffold"),
    variable_start_string="[[",
    variable_end_string="]]",
    block_start_string="[%",
    block_end_string="%]",
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
    undefined=jinja2.StrictUndefined,
)


def render(name: str, **values: object) -> str:
    return _TEMPLATES.get_template(f"{name}.jinja").render(values)


Say = Callable[[str], None]

_A_BENCHMARK = re.compile(r"^\s*def (time|timeraw|track|mem|peakmem)_", re.MULTILINE)
# Puts the checkout on the path, as an editable install does.
_LINK = "import os, sysconfig; open(sysconfig.get_path('purelib') + '/project.pth', 'w').write(os.getcwd())"


def starter_files(folder: Path, top: Path, python: str | None, pytest: Path | None, say: Say) -> dict[Path, str]:
    """For the project in `folder` of the repository at `top`. Given tests for `pytest`, those are the benchmarks."""
    project = survey(folder)
    if pytest and not pytest.exists():
        raise TrackerError(f"--pytest takes a file or a folder, and there is no {pytest}")
    suite = pytest or _suite_folder(folder)
    config = _config(project, folder, top, _python(project, folder, top, python, say))
    if (branch := config["branches"][0]) not in ("main", "master", "trunk"):
        say(f'warning: {branch} is taken to be the main branch. If it is not, change "branches" in {CONFIG_NAMES[0]}')
    relative = os.path.relpath(suite, folder)
    config |= {"pixtrack": {"pytest": relative}} if pytest else {"benchmark_dir": relative}
    files = {folder / CONFIG_NAMES[0]: json.dumps(config, indent=4, ensure_ascii=False) + "\n"}
    if not pytest and not _has_benchmarks(suite):
        files[suite / "__init__.py"] = ""
        files[suite / "bench_import.py"] = render("bench_import.py", module=project.module and project.module.stem)
        if not project.module:
            say(f"warning: found no package to import in {folder}, so the first benchmark measures nothing yet")
    if git.ask(folder, "check-ignore", "--quiet", ".asv/env") is None:
        files[folder / ".asv/.gitignore"] = "*\n!.gitignore\n"
    return files


def _config(project: Survey, folder: Path, top: Path, python: str) -> dict[str, Any]:
    config: dict[str, Any] = {"version": 1, "project": project.name}
    if address := address_of(git.ask(top, "config", "remote.origin.url") or ""):
        config |= {"project_url": address.url, "show_commit_url": address.commit_url}
    config["repo"] = os.path.relpath(top, folder)
    if folder != top:
        config["repo_subdir"] = str(folder.relative_to(top))
    return config | {
        "branches": [git.main_branch(top) or git.git(top, "branch", "--show-current") or "HEAD"],
        "environment_type": "virtualenv",
        "pythons": [python],
        **_commands(project, folder),
        "uninstall_command": [],
        **{f"{name}_dir": f".asv/{name}" for name in ("env", "results", "html")},
    }


def _commands(project: Survey, folder: Path) -> dict[str, list[str]]:
    """Spelled out, because plain asv's defaults fail on a project that has a dependency."""
    if project.is_package:
        return {"build_command": [BUILD_COMMAND], "install_command": list(INSTALL_COMMANDS)}
    needs = ["python -m pip install -r requirements.txt"] if (folder / "requirements.txt").is_file() else []
    root = Path("{build_dir}", project.module.parent if project.module else "")
    return {"build_command": [], "install_command": [*needs, f'in-dir={root} python -c "{_LINK}"']}


def _python(project: Survey, folder: Path, top: Path, chosen: str | None, say: Say) -> str:
    """The first that is installed and that the project allows: that of .python-version, this one, or the newest."""
    if chosen:
        return chosen if re.fullmatch(r"3\.\d+", chosen) else pythons.describe(pythons.find_interpreter(chosen)).version
    pinned = re.findall(r"^3\.\d+", text_of(folder / ".python-version") or text_of(top / ".python-version"), re.M)[:1]
    if not (allowed := pythons.allowed_by(project.requires_python, *pinned)):
        raise TrackerError(f"no Python from 3.7 on meets {project.requires_python}. Name one with --python")
    if not (found := next(filter(pythons.installed, allowed), None)):
        found = next(each for each in (*pinned, min(allowed, key=Version)) if each in allowed)
        say(f"warning: the project needs Python {project.requires_python}. Put python{found} on the PATH")
    elif pinned and found != pinned[0]:
        say(f"warning: Python {pinned[0]}, of .python-version, cannot be used here, so {found} takes its place")
    return found


def _has_benchmarks(folder: Path) -> bool:
    return (folder / "__init__.py").is_file() and any(_A_BENCHMARK.search(text_of(p)) for p in folder.rglob("*.py"))


def _suite_folder(folder: Path) -> Path:
    """asv imports every module of a suite, so other people's scripts cannot share its folder.

    setuptools would take a new folder at the top, by another name, for a second package.
    """
    for suite in folder / "benchmarks", folder / "benchmarks/tracked":
        is_free = not os.path.lexists(suite) and suite.parent.is_dir()
        if is_free or _has_benchmarks(suite) or (suite.is_dir() and not any(map(text_of, suite.rglob("*.py")))):
            return suite
    raise TrackerError(f"{folder / 'benchmarks'} is taken, and holds no asv suite. Write {CONFIG_NAMES[0]} by hand")
