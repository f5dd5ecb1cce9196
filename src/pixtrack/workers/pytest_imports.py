"""Takes the tests from the working tree, and everything else from the build.

pytest puts the folder above the tests first on the path. That often holds the project's source too, which both sides
would then run, and find unchanged.
"""

from __future__ import annotations

import importlib.util
import re
import sys
from collections.abc import Iterable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

_TEST_FOLDER = re.compile(r"_?(tests?|testing|bench|benches|benchmarks?|perf|performance)")


def _is_within(path: Path, folder: Path) -> bool:
    return path.parts[: len(folder.parts)] == folder.parts


def _is_project(folder: Path) -> bool:
    return any((folder / name).exists() for name in ("pyproject.toml", "setup.py", ".git"))


def top_level(suite: Path) -> Path:
    """Of the checkout that holds the suite."""
    return next((each for each in (suite, *suite.parents) if (each / ".git").exists()), suite.parent)


def link_project_files(suite: Path, folder: Path) -> None:
    """Tests expect to run in the project's folder. This one has its files, but none that could pass for the build."""
    project = next(filter(_is_project, (suite, *suite.parents)), suite.parent)
    for entry in project.iterdir():
        name = entry.name.partition(".")[0]
        is_code = entry.suffix == ".py" or (entry / "__init__.py").exists()
        if name and (not is_code or _TEST_FOLDER.fullmatch(name) or not importlib.util.find_spec(name)):
            (folder / entry.name).symlink_to(entry)


class BuildFirst:
    """A finder for `sys.meta_path`. `tests` is the file or folder that pytest collects."""

    def __init__(self, tests: Path) -> None:
        self._tests, self._top = tests, top_level(tests)
        self._path, self._modules = list(sys.path), set(sys.modules)
        self._build = [Path(each) for each in (*sys.path, sys.prefix) if each]
        self._scratch = Path.cwd()
        self.test_files: set[Path] = set()

    def install(self) -> None:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        added = [each for each in sys.path if each not in self._path]
        local = PathFinder.find_spec(name, [str(Path(each, *name.split(".")[:-1])) for each in added])
        if not local:
            return None
        if self._is_test_code(Path(local.origin or next(iter(local.submodule_search_locations or []))).resolve()):
            return local
        built = self._path if path is None else [each for each in path if not self._is_in_tree(Path(each))]
        # An editable install may have a finder of its own, after PathFinder.
        specs = (finder.find_spec(name, built) for finder in sys.meta_path[sys.meta_path.index(self) + 1 :])
        return next(filter(None, specs), None)

    def check(self) -> None:
        """Raises if any of the project came from the working tree after all."""
        for name in sorted(sys.modules.keys() - self._modules):
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
            if file and self._is_in_tree(Path(file)) and not self._is_helper(Path(file).resolve()):
                raise ImportError(
                    f"{name} was imported from {file}, not from the build, so every commit would run the same code. "
                    "Have the build install it, or move it into the folder of the tests"
                )

    def _is_in_tree(self, path: Path) -> bool:
        if any(_is_within(path, folder) for folder in self._build):
            return False
        return _is_within(path.resolve(), self._top) and not _is_within(path.resolve(), self._scratch)

    def _is_test_code(self, path: Path) -> bool:
        """Such code is the working tree's, even if the build has a copy."""
        if path.name == "conftest.py" or path in self.test_files:
            return True
        return any(_is_within(self._tests, each) or _is_within(each, self._tests) for each in self._test_folders(path))

    def _is_helper(self, file: Path) -> bool:
        """Such code may be the working tree's, if the build has no copy."""
        is_beside_tests = file.parent == self._tests.parent and not _is_project(file.parent)
        return is_beside_tests or self._is_test_code(file) or any(self._test_folders(file))

    def _test_folders(self, path: Path) -> Iterable[Path]:
        below_top = (path, *path.parents)[: len(path.parts) - len(self._top.parts)]
        return (each for each in below_top if _is_within(each, self._top) and _TEST_FOLDER.fullmatch(each.name))
