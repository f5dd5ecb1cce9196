"""Finds the stored results that the site cannot show, and says why and what to do."""

from collections.abc import Collection, Iterable, Iterator

from pixtrack.asvlink.project import Project
from pixtrack.asvlink.repository import Repository
from pixtrack.asvlink.results import MACHINE_FILE, ResultsFolder
from pixtrack.errors import CorruptFileError, OldFormatError
from pixtrack.model.case import cases_of
from pixtrack.model.result import ResultFile
from pixtrack.report.text import count, some
from pixtrack.vcs import git

_MOST_NAMED = 5


def warnings(project: Project, repository: Repository, stored: ResultsFolder) -> list[str]:
    """For whoever publishes."""
    unreadable = (f"{error}. The rest is published" for error in _faults(stored))
    branches = (
        f'"branches" in {project.config} names {name!r}, which does not exist' for name in project.unknown_branches
    )
    return [*unreadable, *branches, *_missing_commits(project, repository, stored), *_hidden_benchmarks(stored)]


def left_out(stored: ResultsFolder) -> list[str]:
    """For the site's readers, who are not shown this machine's paths."""
    old = "in asv's older format. Run `asv update`, then publish again"
    corrupt = "that cannot be read. `pixtrack publish` gives the reason"
    names: dict[str, list[str]] = {old: [], corrupt: []}
    for path, error in stored.unreadable.items():
        if path.name != MACHINE_FILE:
            names[old if isinstance(error, OldFormatError) else corrupt].append(str(path.relative_to(stored.path)))
    entries = [str(error).replace(f"{stored.path}/", "") for error in stored.invalid_entries]
    return [f"Left out: {some(entries, 1)}."] * bool(entries) + [
        f"Left out: {count(len(files), 'result file')} ({some(files, 1)}) {why}."
        for why, files in names.items()
        if files
    ]


def off_the_branches(repository: Repository, files: Iterable[ResultFile]) -> list[str]:
    """Likewise for the site's readers."""
    stray = {file.commit[:8] for file in files if file.commit not in repository.charted}
    where = " or ".join(repository.branches)
    return [f"Left out: {count(len(stray), 'measured commit')} ({_named(stray)}) not on {where}."] * bool(stray)


def _faults(stored: ResultsFolder) -> list[CorruptFileError]:
    return [*stored.unreadable.values(), *stored.invalid_entries]


def _missing_commits(project: Project, repository: Repository, stored: ResultsFolder) -> Iterator[str]:
    missing = {file.commit[:8] for file in stored.files if file.commit not in repository.charted}
    if project.is_git and (hint := git.shallow_hint(project.repo_dir)):
        yield f"the site lacks older history ({count(len(missing), 'measured commit')}). {hint}"
    elif missing:
        yield (
            f"the results of {_named(missing)} are left out: those commits were rebased away, or are not on "
            f"{' or '.join(project.branches)}. Measure their replacements with `pixtrack run RANGE`, or add their "
            'branch to "branches" in the configuration. Deleting their result files ends this warning'
        )


def _hidden_benchmarks(stored: ResultsFolder) -> Iterator[str]:
    current = {(case.name, case.id.params) for case in cases_of(stored.benchmarks.values())}
    measured = {case for file in stored.files for case in file.results if case.name in stored.benchmarks}
    outdated = {case for case in measured if case.version not in ("", stored.benchmarks[case.name]["version"])}
    dropped = {case for case in measured - outdated if (case.name, case.params) not in current}
    for what, cases, remedy in [
        (
            "version",
            outdated,
            "If the workload is the same, set the benchmark's `version` to the one in its result files",
        ),
        ("parameters", dropped, "Restore the old values and axes"),
    ]:
        if cases:
            yield (
                f"a change of {what} hides earlier results of {_named({case.name for case in cases})}. "
                f"{remedy}, or measure those commits again with `pixtrack run RANGE`"
            )


def _named(names: Collection[str]) -> str:
    return some(sorted(names), _MOST_NAMED)
