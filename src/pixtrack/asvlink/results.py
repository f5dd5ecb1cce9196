"""Reads and writes asv's own result files."""

import contextlib
import itertools
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from asv import runner, util
from asv.benchmarks import Benchmarks
from asv.machine import Machine, MachineCollection
from asv.results import Results

from pixtrack.asvlink.calls import calling_asv, last_lines
from pixtrack.asvlink.project import Project
from pixtrack.errors import TrackerError
from pixtrack.git import Commit


@contextlib.contextmanager
def _staging(project: Project) -> Iterator[Path]:
    """A folder whose files then replace their namesakes among the results, each in one step."""
    project.results_dir.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".staging-", dir=project.results_dir) as folder:
        yield Path(folder)
        for file in list(Path(folder).rglob("*.json")):
            target = project.results_dir / file.relative_to(folder)
            target.parent.mkdir(exist_ok=True)
            file.replace(target)


def describe_machine(project: Project, name: str | None) -> dict[str, Any]:
    """What `asv machine` stored, or what earlier results say, or else what can be detected."""
    name = name or Machine.get_unique_machine_name()
    if Path(name).name != name or name.startswith("."):
        raise TrackerError(f"the machine name {name!r} cannot be the name of a folder")
    with contextlib.suppress(util.UserError):
        return dict(MachineCollection.load(name))
    with contextlib.suppress(util.UserError, OSError):
        return dict(util.load_json(project.results_dir / name / "machine.json", Machine.api_version))
    return {**Machine.get_defaults(), "machine": name}


def save_index(project: Project, machine: dict[str, Any], suite: Any) -> None:
    """Store the descriptions of the machine and of the benchmarks, which the results refer to."""
    with _staging(project) as folder:
        util.write_json(folder / machine["machine"] / "machine.json", machine, Machine.api_version)
        util.write_json(folder / "benchmarks.json", suite._all_benchmarks, Benchmarks.api_version)


class _ObservedResults(Results):  # type: ignore[misc]
    on_result: Callable[[str], None]

    def add_result(self, benchmark: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        super().add_result(benchmark, *args, **kwargs)
        self.on_result(benchmark["name"])


class Record:
    """The results of one commit in one environment on one machine, and the cases that they lack."""

    def __init__(
        self, project: Project, machine: dict[str, Any], env: Any, commit: Commit, suite: Any, retry_failed: bool
    ) -> None:
        self.project, self.env, self.commit = project, env, commit
        params = {**machine, "python": env.python, **env.requirements}
        with calling_asv(project.root, "read a result file (move it away to measure that commit again)"):
            date = project.repo.get_date(commit.hash)
            self._results = _ObservedResults(
                params, env.requirements, commit.hash, date, env.python, env.name, env.env_vars
            )
            self._results.load_data(str(project.results_dir))
        current = self._results.get_result_keys(suite)
        lacking = {name: self._lacking(suite, name, name in current, retry_failed) for name in suite}
        self.pending = suite.filter_out({name for name, cases in lacking.items() if not cases})
        self.pending.benchmark_selection.update({n: lacking[n] for n in self.pending if suite[n]["params"]})

    def _lacking(self, suite: Any, name: str, is_current: bool, retry_failed: bool) -> list[int]:
        # All of a benchmark's cases, whichever --bench matched: asv stores one that was left out as
        # skipped, and it would never be measured.
        params = suite[name]["params"]
        cases = list(itertools.product(*params))
        if not is_current:
            return list(range(len(cases)))
        stored = set(itertools.product(*self._results.get_result_params(name)))
        values = self._results.get_result_value(name, params)
        return [i for i, case in enumerate(cases) if case not in stored or (retry_failed and values[i] is None)]

    @property
    def steps(self) -> int:
        """How many times `measure` reports progress, at most."""
        return sum(benchmark.get("rounds", 1) for benchmark in self.pending.values())

    def measure(self, on_result: Callable[[str], None]) -> dict[str, str]:
        """Run the pending cases on the installed build, and store them. Returns each failure's output."""
        self._results.on_result = on_result
        with calling_asv(self.project.root, f"measure {self.commit.hash[:8]}"):
            runner.run_benchmarks(self.pending, self.env, self._results, launch_method=self.project.conf.launch_method)
        self._save()
        return {name: last_lines(self._results.stderr[name]) for name, code in self._results.errcode.items() if code}

    def mark_failed(self) -> None:
        self._results.on_result = lambda name: None
        with calling_asv(self.project.root, f"record the failure of {self.commit.hash[:8]}"):
            runner.skip_benchmarks(self.pending, self.env, self._results)
        self._save()

    def _save(self) -> None:
        with _staging(self.project) as folder:
            self._results.save(str(folder))
