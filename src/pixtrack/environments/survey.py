"""What a project's files say about it. None of its code is run."""

import configparser
import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from packaging.dependency_groups import resolve_dependency_groups
from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from pydantic import AfterValidator, BaseModel, Field

from pixtrack.errors import TrackerError
from pixtrack.model.context import package_key
from pixtrack.storage import documents
from pixtrack.vcs import git

_BUILD_FILES = "pyproject.toml", "setup.py"
_SOURCE_FOLDERS = "src", ".", "lib", "python"
_NOT_THE_LIBRARY = re.compile(r"tests?|testing|docs?|examples?|bench.*|scripts|tools|setup|conftest|noxfile|tasks|_.*")


@dataclass(frozen=True)
class Survey:
    name: str
    requires_python: SpecifierSet
    is_package: bool  # whether pip can build it
    module: Path | None  # its main package or module, from its folder


def project_folder(start: Path, top: Path) -> Path:
    """The nearest that has a build file, or else the top of the repository."""
    inside = (folder for folder in (start, *start.parents) if folder.is_relative_to(top))
    return next((folder for folder in inside if any((folder / name).is_file() for name in _BUILD_FILES)), top)


def survey(folder: Path) -> Survey:
    pyproject, setup_py = _pyproject(folder / "pyproject.toml"), text_of(folder / "setup.py")
    setup_cfg = _setup_cfg(folder / "setup.cfg")
    metadata = pyproject.get("project") or pyproject.get("tool", {}).get("poetry", {})
    name = metadata.get("name") or setup_cfg.get("metadata", "name", fallback="") or _keyword(setup_py, "name")
    requires = (
        metadata.get("requires-python")
        or setup_cfg.get("options", "python_requires", fallback="")
        or _keyword(setup_py, "python_requires")
    )
    try:
        pythons = SpecifierSet(str(requires))
    except InvalidSpecifier:
        raise TrackerError(
            f"the project in {folder} requires Python {requires!r}, which is no range of versions"
        ) from None
    name, is_package = str(name or folder.name), bool(metadata or setup_py or "build-system" in pyproject)
    return Survey(name, pythons, is_package, _module(folder, name, is_package))


def text_of(path: Path) -> str:
    """Empty if there is no such file. Only ASCII is looked for in it."""
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""


def _pyproject(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text_of(path))
    except tomllib.TOMLDecodeError as error:
        raise TrackerError(f"{path} is not valid TOML: {error}") from error


def _setup_cfg(path: Path) -> configparser.ConfigParser:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text_of(path), str(path))
    except configparser.Error as error:
        raise TrackerError(f"cannot read {path}: {error}") from error
    return parser


def _keyword(setup_py: str, name: str) -> str:
    """Where the call of `setup` gives it as a plain string."""
    found = re.search(rf"""\b{name}\s*=\s*["']([^"'\n]+)["']\s*[,)]""", setup_py.rpartition("setup(")[2])
    return found[1] if found else ""


def _module(folder: Path, name: str, is_package: bool) -> Path | None:
    """That of the project's name, or else a package. A loose file may be a script, which importing would run."""
    roots = [folder / each for each in _SOURCE_FOLDERS]
    packages = [
        path.parent for root in roots for path in sorted(root.glob("*/__init__.py")) if path.parent not in roots
    ]
    files = [path for root in roots for path in sorted(root.glob("*.py"))]
    named = [path for path in packages + files if path.stem.lower() == re.sub(r"[-.]", "_", name.lower())]
    packages, files = (
        [path for path in paths if path.stem.isidentifier() and not _NOT_THE_LIBRARY.fullmatch(path.stem)]
        for paths in (packages, files)
    )
    found = named or packages or (files if is_package and len(files) == 1 else [])
    return found[0].relative_to(folder) if found else None


_FOR_TESTS = re.compile(r"tests?|testing|bench|benchmarks?")

_Requirement = Annotated[str, AfterValidator(lambda text: str(Requirement(text)))]


class _Metadata(BaseModel):
    name: str = ""
    extras: dict[str, list[_Requirement]] = Field(default={}, alias="optional-dependencies")


class _Pyproject(BaseModel):
    project: _Metadata = _Metadata()
    groups: dict[str, list[_Requirement | dict[str, str]]] = Field(default={}, alias="dependency-groups")


def buildable_folder(tests: Path) -> Path:
    """The nearest one, in the repository of the tests, that pip can build."""
    top = git.top_level(tests if tests.is_dir() else tests.parent)
    if not top:
        raise TrackerError(f"{tests} is not in a git repository")
    if any((project_folder(tests, top) / name).is_file() for name in _BUILD_FILES):
        return project_folder(tests, top)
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
        folder = buildable_folder(tests)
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
    document = _pyproject(path)
    return documents.parse(
        _Pyproject, {k: document[k] for k in ("project", "dependency-groups") if k in document}, path
    )
