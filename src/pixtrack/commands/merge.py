"""pixtrack merge: join what shards, or several machines, have measured."""

from pathlib import Path

from pixtrack.asvlink.builds import locked_build_dir
from pixtrack.asvlink.results import BENCHMARKS_FILE, MACHINE_FILE
from pixtrack.commands.options import ProjectOptions, VerdictOptions, positional
from pixtrack.errors import TrackerError
from pixtrack.model.exit_code import ExitCode
from pixtrack.report.terminal import console
from pixtrack.report.text import count
from pixtrack.shards import join_shards
from pixtrack.storage import merging, reports

SUMMARY = "join the shards' gate reports into one verdict, or results folders into this project's"


class Options(VerdictOptions, ProjectOptions):
    paths: list[Path] = positional(
        "PATH", "the JSON of `gate --shard`, or a folder of those; or a results folder", nargs="+", type=Path
    )


def execute(options: Options) -> ExitCode:
    if any(map(_holds_results, options.paths)):
        return _merge_results(options)
    for path in options.paths:
        if inner := next(path.glob(f"**/{MACHINE_FILE}"), None):
            raise TrackerError(f"{path} is no results folder: it has no {BENCHMARKS_FILE}. Try {inner.parent.parent}")
    inputs = {file.resolve() for path in options.paths for file in reports.files_at(path)}
    for output in filter(None, [options.json, options.markdown]):
        if output.resolve() in inputs:
            raise TrackerError(f"{output} is one of the reports to merge. Write to another place")
    return options.deliver(lambda: join_shards(reports.read_all(options.paths)))


def _holds_results(path: Path) -> bool:
    return (path / BENCHMARKS_FILE).is_file()


def _merge_results(options: Options) -> ExitCode:
    for path in options.paths:
        if not _holds_results(path):
            raise TrackerError(f"{path} is no results folder, as the others are: it has no {BENCHMARKS_FILE}")
    if options.json or options.markdown or options.strict or options.all:
        raise TrackerError("--json, --markdown, --strict and --all are for gate reports, and these are results folders")
    project, code = options.project(), ExitCode.OK
    with locked_build_dir(project):  # A run would write over what is merged meanwhile.
        for path in sorted(options.paths):  # The first wins a tie, and their order is not to matter.
            merged = merging.merge_into(project.results_dir, path)
            console().print(f"{path}: {count(len(merged.files), 'file')} added or changed", soft_wrap=True)
            conflicts = (
                f"cannot merge {path / name} into {project.results_dir / name}. Both stay as they are"
                for name in merged.conflicts
            )
            for message in *conflicts, *(f"{path}: {reason}" for reason in merged.held_back):
                console(errors=True).print(message, soft_wrap=True)
                code = ExitCode.FAILURE
    console().print(f"The results are in {project.results_dir}. `pixtrack publish` writes their site", soft_wrap=True)
    return code
