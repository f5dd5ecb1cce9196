"""What action.yml runs: each of its commands, as calls of pixtrack.

The action's inputs arrive as variables, never as part of a shell's script. ARTIFACTS is the folder that it uploads from
and downloads to.
"""

import os
import shlex
import sys
from collections.abc import Callable
from pathlib import Path

from pixtrack import cli
from pixtrack.asvlink.results import BENCHMARKS_FILE
from pixtrack.commands import registry
from pixtrack.commands.options import ProjectOptions
from pixtrack.errors import TrackerError
from pixtrack.forge import pages
from pixtrack.model.exit_code import ExitCode
from pixtrack.vcs import git


def _input(name: str) -> str:
    return os.environ[f"PIXTRACK_{name}"]


def _config() -> list[str]:
    return ["--config", _input("CONFIG")] if _input("CONFIG") else []


def _shard() -> list[str]:
    shard = f"{_input('SHARD')}/{_input('SHARDS')}"
    return [] if shard == "1/1" else ["--shard", shard]


def _summary() -> list[str]:
    return ["--markdown", os.environ["GITHUB_STEP_SUMMARY"]]


def _options(line: list[str]) -> ProjectOptions:
    options: ProjectOptions = registry.parse(line)[1]
    return options


def _on_checkout(line: list[str]) -> list[str]:
    """asv would mirror a repository that the configuration names by URL, and never see what the job checked out."""
    options = _options(line)
    project = options.project()
    if options.repo or (project.root / project.conf.repo).is_dir():
        return []
    return ["--config", str(project.config), "--repo", git.git(project.root, "rev-parse", "--show-toplevel")]


def _output(name: str, value: Path | str) -> None:
    with Path(os.environ["GITHUB_OUTPUT"]).open("a", encoding="utf-8") as file:
        print(f"{name}={value.resolve() if isinstance(value, Path) else value}", file=file)


def _gate(artifacts: Path, more: list[str]) -> int:
    report = ["--json", str(artifacts / f"gate-{_input('SHARD')}.json")]
    line = ["gate", _input("BASE"), _input("HEAD"), *_config(), *_shard(), *_summary(), *report, *more]
    return cli.main(line + _on_checkout(line))


def _merge(artifacts: Path, more: list[str]) -> int:
    return cli.main(["merge", str(artifacts), *_summary(), *more])


def _comment(artifacts: Path, more: list[str]) -> int:
    return cli.main(["comment", str(artifacts), *more])


def _measure(artifacts: Path, more: list[str]) -> int:
    """Runners have a new host name each time, which would start a new curve."""
    line = ["nightly", "measure", "--machine", "github", *_config(), *_shard(), *more]
    _output("results", _options(line).project().results_dir)
    return cli.main(line + _on_checkout(line))


def _publish(artifacts: Path, more: list[str]) -> int:
    """The artifacts are the results of jobs that failed or timed out, and may not have pushed them."""
    line = ["nightly", "publish", *_config(), *more]
    options = _options(line)
    project, checkout = options.project(), _on_checkout(line)
    which = [*_config(), *checkout, *(["--pytest", str(options.pytest)] if options.pytest else [])]
    unpushed = [str(path.parent) for path in artifacts.rglob(BENCHMARKS_FILE)]
    codes = [cli.main(["merge", *unpushed, *which])] if unpushed else []
    codes.append(cli.main(line + checkout))
    if codes[-1]:
        cli.main(["publish", *which])
    if (project.html_dir / "index.html").exists():
        _output("site", project.html_dir)
    return max(codes)


def _deploy(artifacts: Path, more: list[str]) -> int:
    if not _input("SITE").isdecimal():
        raise TrackerError("there is no site to deploy. `site` should be the output of that name of `publish`")
    _output("url", pages.deploy(int(_input("SITE")), print))
    return ExitCode.OK


_COMMANDS: dict[str, Callable[[Path, list[str]], int]] = {
    "gate": _gate,
    "merge": _merge,
    "comment": _comment,
    "measure": _measure,
    "publish": _publish,
    "deploy": _deploy,
}


def main() -> int:
    try:
        command, artifacts = _COMMANDS.get(_input("COMMAND")), Path(_input("ARTIFACTS"))
        if not command:
            raise TrackerError(f"`command` should be one of {', '.join(_COMMANDS)}, got {_input('COMMAND')!r}")
        artifacts.mkdir(parents=True, exist_ok=True)
        return command(artifacts, _arguments())
    except TrackerError as error:
        print(f"pixtrack: {error}", file=sys.stderr)
        return ExitCode.FAILURE


def _arguments() -> list[str]:
    try:
        return shlex.split(_input("ARGUMENTS"))
    except ValueError as error:
        raise TrackerError(f"cannot split `arguments` as a shell would: {error}") from error


if __name__ == "__main__":
    sys.exit(main())
