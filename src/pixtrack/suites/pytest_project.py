"""What asv has to know of a project whose benchmarks are pytest tests, read from its pyproject.toml."""

import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

from packaging.dependency_groups import resolve_dependency_groups
from packaging.requirements import Requirement
from pydantic import AfterValidator, BaseModel, Field

from pixtrack.errors import TrackerError
from pixtrack.model.context import package_key
from pixtrack.storage import documents
from pixtrack.vcs import git

_FOR_TESTS = re.compile(r"tests?|testing|bench|benchmarks?")
_BUILD_FILES = "pyproject.toml", "setup.py"

_Requirement = Annotated[str, AfterValidator(lambda text: str(Requirement(text)))]


class _Metadata(BaseModel):
    name: str = ""
    extras: dict[str, list[_Requirement]] = Field(default={}, alias="optional-dependencies")


class _Pyproject(BaseModel):
    project: _Metadata = _Metadata()
    groups: dict[str, list[_Requirement | dict[str, str]]] = Field(default={}, alias="dependency-groups")


def project_folder(tests: Path) -> Path:
    """The nearest one, in the repository of the tests, that pip can build."""
    top = git.top_level(tests if tests.is_dir() else tests.parent)
    if not top:
        raise TrackerError(f"{tests} is not in a git repository")
    for folder in tests, *tests.parents:
        if folder.is_relative_to(top) and any((folder / name).is_file() for name in _BUILD_FILES):
            return folder
    raise TrackerError(f"there is no {' or '.join(_BUILD_FILES)} above {tests} in {top}, so it cannot be built")


def default_config(folder: Path) -> dict[str, Any]:
    """Stands in for an asv.conf.json in `folder`."""
    top = git.top_level(folder) or folder
    return {
        "project": _read(folder).project.name or folder.name,
        "repo": os.path.relpath(top, folder),
        "repo_subdir": "" if folder == top else str(folder.relative_to(top)),
        "environment_type": "virtualenv",
        **{f"{name}_dir": f".asv/{name}" for name in ("env", "results", "html")},
    }


def requirements(tests: Path) -> list[str]:
    """pytest, and the dependency groups and extras that are named for tests or benchmarks."""
    try:
        folder = project_folder(tests)
    except TrackerError:  # Its configuration builds it in another way.
        return ["pytest"]
    pyproject = _read(folder)
    try:
        grouped = resolve_dependency_groups(pyproject.groups, *filter(_FOR_TESTS.fullmatch, pyproject.groups))
    except ExceptionGroup as errors:
        raise TrackerError(f'"dependency-groups" in {folder / "pyproject.toml"}: {errors.exceptions[0]}') from None
    extras = _extras(pyproject.project, filter(_FOR_TESTS.fullmatch, pyproject.project.extras), set())
    return sorted({"pytest", *extras, *_without_itself(pyproject.project, grouped, set())})


def _extras(project: _Metadata, names: Iterable[str], seen: set[str]) -> Iterator[str]:
    wanted = set(map(package_key, names)) - seen
    for name, listed in project.extras.items():
        if package_key(name) in wanted:
            yield from _without_itself(project, listed, seen | wanted)


def _without_itself(project: _Metadata, listed: Iterable[str], seen: set[str]) -> Iterator[str]:
    """A requirement on the project's own extras stands for those. pip would look for the project on PyPI."""
    for requirement in map(Requirement, listed):
        if package_key(requirement.name) == package_key(project.name):
            yield from _extras(project, requirement.extras, seen)
        else:
            yield str(requirement)


def _read(folder: Path) -> _Pyproject:
    path = folder / "pyproject.toml"
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
    except ValueError as error:
        raise TrackerError(f"{path} is not valid TOML: {error}") from error
    return documents.parse(
        _Pyproject, {k: document[k] for k in ("project", "dependency-groups") if k in document}, path
    )
