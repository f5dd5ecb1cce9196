"""What a project's files say about it. None of its code is run."""

import configparser
import os
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from pixtrack.errors import TrackerError
from pixtrack.vcs import git

_BUILD_FILES = "pyproject.toml", "setup.py"
_TEST_FILES = "test_*.py", "*_test.py", "bench*.py"
_BENCHMARK_TEST = re.compile(r"\bdef test\w*\((?:[^()]|\([^()]*\))*?\bbenchmark\s*[,:)]|\bmark\.benchmark\b")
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
    return next(filter(is_buildable, inside), top)


def is_buildable(folder: Path) -> bool:
    return any((folder / name).is_file() for name in _BUILD_FILES)


def survey(folder: Path) -> Survey:
    pyproject, setup_py = read_toml(folder / "pyproject.toml"), text_of(folder / "setup.py")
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


def read_toml(path: Path) -> dict[str, Any]:
    """Empty if there is no such file."""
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


def benchmark_tests(folder: Path, top: Path) -> Path | None:
    """The folder that holds all of the project's tests that use the `benchmark` fixture or mark."""
    files = [path for path in git.files_named(folder, _TEST_FILES) if _BENCHMARK_TEST.search(text_of(path))]
    found = [path.parent for path in files if project_folder(path.parent, top) == folder]
    return Path(os.path.commonpath(found)) if found else None
