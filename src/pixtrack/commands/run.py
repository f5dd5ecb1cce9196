"""pixtrack run: measure what is not yet measured, then publish."""

from pixtrack import git
from pixtrack.asvlink import builds
from pixtrack.asvlink.project import Project
from pixtrack.asvlink.results import Record, describe_machine, save_index
from pixtrack.commands.publish import publish
from pixtrack.errors import BuildError, TrackerError
from pixtrack.report.terminal import Progress, console

DEFAULT_COMMITS = 5


def run(
    project: Project,
    revisions: str | None,
    *,
    machine_name: str | None,
    patterns: list[str],
    env_names: list[str],
    retry_failed: bool,
) -> int:
    commits = _commits(project, revisions)
    environments = project.environments(env_names)
    machine = describe_machine(project, machine_name)
    log = console(errors=True)
    with project.locked():
        for env in environments:
            log.print(f"Preparing {env.name}")
            builds.create(project, env)
        suite = builds.discover(project, environments[0], commits, patterns)
        save_index(project, machine, suite)
        records = [Record(project, machine, e, c, suite, retry_failed) for e in environments for c in commits]
        pending = [record for record in records if record.pending]
        log.print(f"{len(pending)} to measure on {machine['machine']}, {len(records) - len(pending)} already done")
        failures = _measure(pending, name_environments=len(environments) > 1)
    publish(project)
    if failures:
        log.print(f"{failures} of {len(pending)} had failures, shown above. To try them again, add --retry-failed")
    return 2 if failures else 0


def _commits(project: Project, revisions: str | None) -> list[git.Commit]:
    if revisions is None:
        library = project.settings.get("library", [])
        commits = git.latest_commits(project.repo_dir, DEFAULT_COMMITS, library)
        empty = f"no commit has changed {' or '.join(library)}"
    else:
        commits = git.commits_in(project.repo_dir, revisions)
        empty = f"the range {revisions} holds no commits (A..B leaves out A; A^! is A alone)"
    if not commits:
        raise TrackerError(empty)
    return commits


def _measure(records: list[Record], name_environments: bool) -> int:
    """Returns how many records had a failure."""
    failures = 0
    with Progress(sum(record.steps for record in records)) as progress:
        for number, record in enumerate(records, 1):
            where = f" in {record.env.name}" if name_environments else ""
            progress.milestone(f"[{number}/{len(records)}] {record.commit}{where}")
            progress.update("building")
            finish = progress.done + record.steps
            try:
                builds.install(record.project, record.env, record.commit)
            except BuildError as error:
                record.mark_failed()
                problems = [str(error)]
            else:
                failed = record.measure(lambda name: progress.update(name, 1))
                problems = [f"{name} failed:\n{output}" for name, output in failed.items()]
            progress.update("", finish - progress.done)
            for problem in problems:
                progress.say(problem)
            failures += bool(problems)
    return failures
