"""Finds the stored history that asv would drop from the site, or stumble over, and says why."""

import contextlib
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from asv import util
from asv.benchmarks import Benchmarks
from asv.machine import Machine

from pixtrack.asvlink.project import Project
from pixtrack.asvlink.results import UNREADABLE, load, save_machine
from pixtrack.errors import CorruptFileError, TrackerError
from pixtrack.model.case import cases_of
from pixtrack.vcs import git

_NAMED = 5


def _some(names: Collection[str]) -> str:
    return ", ".join(sorted(names)[:_NAMED]) + (f" and {len(names) - _NAMED} more" if len(names) > _NAMED else "")


class Audit:
    """Reads every stored result once. `warnings` name each cause and its cure."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.warnings: list[str] = []
        self._unreadable: set[Path] = set()
        self._machines: dict[Path, dict[str, Any]] = {}
        self._commits: set[str] = set()
        self._hidden: dict[str, set[str]] = defaultdict(set)
        self._read_results(self._read_index())
        self._explain_missing_commits()
        self._explain_hidden_benchmarks()

    @contextlib.contextmanager
    def readable_results(self) -> Iterator[Path]:
        """The results folder, or else links to all in it that can be read."""
        source = self._project.results_dir
        if not self._unreadable:
            yield source
            return
        with tempfile.TemporaryDirectory() as folder:
            for file in source.rglob("*"):
                if file.is_file() and file not in self._unreadable:
                    link = folder / file.relative_to(source)
                    link.parent.mkdir(parents=True, exist_ok=True)
                    link.symlink_to(file)
            for machine in self._machines.values():
                save_machine(Path(folder), machine)
            yield Path(folder)

    def _read_index(self) -> dict[str, Any]:
        path = self._project.results_dir / "benchmarks.json"
        if not path.exists():
            raise TrackerError(f"there are no results in {path.parent} yet. Run `pixtrack run` first")
        try:
            return dict(util.load_json(path, Benchmarks.api_version))
        except UNREADABLE as error:
            raise TrackerError(f"cannot read {path}: {error}\n`pixtrack run` writes it again") from error

    def _read_results(self, index: dict[str, Any]) -> None:
        current = {(case.name, case.id.params) for case in cases_of(index.values())}
        for path in sorted(self._project.results_dir.glob("*/*.json")):
            try:
                if path.name == "machine.json":
                    _check_machine(path)
                    continue
                results, points = load(path)
            except CorruptFileError as error:
                self._unreadable.add(path)
                self.warnings.append(f"{error}. The rest is published")
                continue
            self._commits.add(results.commit_hash)
            self._machines[path.parent] = {key: results.params.get(key, "") for key, _ in Machine.fields}
            for case in points:
                if case.name in index and case.version not in (None, index[case.name]["version"]):
                    self._hidden["version"].add(case.name)
                elif case.name in index and (case.name, case.params) not in current:
                    self._hidden["parameters"].add(case.name)

    def _explain_missing_commits(self) -> None:
        repo, branches = self._project.repo_dir, self._project.branches
        shown = {commit for branch in branches for commit in git.first_parents(repo, branch)}
        shown |= set(git.git(repo, "rev-list", "--no-walk", "--tags").split())
        missing = {commit[:8] for commit in self._commits - shown}
        if hint := git.shallow_hint(repo):
            self.warnings.append(f"the site lacks older history ({len(missing)} measured commits). {hint}")
        elif missing:
            self.warnings.append(
                f"the results of {_some(missing)} are left out: those commits were rebased away, or are not on "
                f"{' or '.join(branches)}. Measure their replacements with `pixtrack run RANGE`, or add their branch "
                f'to "branches" in {self._project.config.name}. Deleting their result files ends this warning'
            )

    def _explain_hidden_benchmarks(self) -> None:
        cures = {
            "version": "If the workload is the same, set the benchmark's `version` to the one in its result files",
            "parameters": "Restore the old values and axes",
        }
        for what, names in self._hidden.items():
            self.warnings.append(
                f"a change of {what} hides earlier results of {_some(names)}. "
                f"{cures[what]}, or measure those commits again with `pixtrack run RANGE`"
            )


def _check_machine(path: Path) -> None:
    try:
        util.load_json(path, Machine.api_version)["machine"]
    except UNREADABLE as error:
        raise CorruptFileError.at(path, error.__context__ or error) from error
