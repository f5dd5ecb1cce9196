"""The pixtrack command: argument parsing and exit codes."""

import argparse
import importlib.metadata
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from pixtrack import git
from pixtrack.asvlink.project import Project, find_config
from pixtrack.commands.peers import peers
from pixtrack.commands.publish import publish
from pixtrack.commands.run import run
from pixtrack.commands.serve import serve
from pixtrack.errors import TrackerError

FAILED = 2
INTERRUPTED = 130


def _regex(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text!r} is not a regular expression: {error}") from None
    return text


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 up, got {text!r}")
    return int(text)


def _output_file(text: str) -> Path:
    path = Path(text).absolute()
    if path.is_dir() or not path.parent.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise argparse.ArgumentTypeError(f"cannot write a file at {path}")
    return path


def _common_options() -> argparse.ArgumentParser:
    """Accepted before or after the subcommand. They have no defaults, which would override each other."""
    common = argparse.ArgumentParser(add_help=False, argument_default=argparse.SUPPRESS)
    add = common.add_argument
    add("--config", type=Path, metavar="FILE", help="asv's configuration (default: the nearest asv.conf.json)")
    add("--machine", metavar="NAME", help="the name that results are stored under (default: the host name)")
    add("--bench", type=_regex, action="append", metavar="REGEX", help="measure only matching benchmarks; may repeat")
    add("--env", action="append", metavar="NAME", help="asv's name for an environment, or an alias; may repeat")
    return common


def _parser() -> argparse.ArgumentParser:
    common = _common_options()
    parser = argparse.ArgumentParser(
        prog="pixtrack",
        description="Track the performance of an asv project.",
        epilog="Exit codes: 0 fine, 1 a regression, 2 a failed build or benchmark, or bad usage.",
        parents=[common],
    )
    parser.add_argument("--version", action="version", version=importlib.metadata.version("pixprep"))
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.", parents=[common]
        )

    add = command("run", "measure what is not yet measured, and publish").add_argument
    add("range", nargs="?", metavar="RANGE", help="A..B, A^! or a branch (default: the library's last five commits)")
    add("--repo", metavar="PATH_OR_URL", help="the project to track; a URL is cloned into the current folder")
    add("--retry-failed", action="store_true", help="measure again what failed before")

    add = command("peers", "time the project's code beside its rivals").add_argument
    add("--processes", type=_count, default=3, metavar="N", help="fresh processes to repeat in (default: 3)")
    add("--json", type=_output_file, metavar="FILE", help="also write the figures as JSON")

    command("publish", "write the site from the stored results")

    add = command("serve", "serve the site on the loopback address").add_argument
    add("--port", type=int, help="default: 8080, or any free port if that is taken")
    return parser


def _project(config: Path | None, repo: str | None) -> Project:
    if config:
        return Project(config, str(Path(repo).resolve()) if repo and Path(repo).is_dir() else repo)
    return Project(find_config(git.working_copy(repo) if repo else Path.cwd()))


def _dispatch(args: argparse.Namespace) -> int:
    project = _project(args.config, args.repo)
    match args.command:
        case "run":
            return run(
                project,
                args.range,
                machine_name=args.machine,
                patterns=args.bench,
                env_names=args.env,
                retry_failed=args.retry_failed,
            )
        case "peers":
            if args.env:
                raise TrackerError("peers measures the libraries installed beside pixtrack, so --env does not apply")
            return peers(
                project, machine_name=args.machine, patterns=args.bench, processes=args.processes, json_path=args.json
            )
        case "publish":
            return publish(project)
        case _:
            return serve(project, args.port)


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv, argparse.Namespace(config=None, machine=None, bench=[], env=[], repo=None))
    try:
        return _dispatch(args)
    except (TrackerError, OSError) as error:
        print(f"pixtrack: {error}", file=sys.stderr)
        return FAILED
    except KeyboardInterrupt:
        print("pixtrack: interrupted", file=sys.stderr)
        return INTERRUPTED
