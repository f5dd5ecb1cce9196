"""The pixtrack command: argument parsing and exit codes."""

import argparse
import contextlib
import dataclasses
import importlib.metadata
import math
import os
import re
import signal
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from pixtrack.asvlink.project import Project, find_config
from pixtrack.commands import nightly
from pixtrack.commands.calibrate import calibrate
from pixtrack.commands.gate import GateOptions, gate
from pixtrack.commands.peers import PeersOptions, nearest_or_bundled, peers
from pixtrack.commands.publish import publish
from pixtrack.commands.run import RunOptions, run
from pixtrack.commands.serve import serve
from pixtrack.errors import TrackerError
from pixtrack.vcs import git

FAILED = 2
INTERRUPTED = 130

_Options = TypeVar("_Options", GateOptions, PeersOptions, RunOptions)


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


def _positive(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a number above 0, got {text!r}")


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
    add("--repo", metavar="PATH_OR_URL", help="the project to work on; a URL is cloned into the current folder")
    add("--machine", metavar="NAME", help="results are stored under NAME-paired (default: the host name)")
    add("--bench", type=_regex, action="append", metavar="REGEX", help="measure only matching benchmarks; may repeat")
    add("--env", action="append", metavar="NAME", help="asv's name for an environment, or an alias; may repeat")
    return common


def _add_threshold(parser: argparse.ArgumentParser) -> None:
    text = "the smallest change that matters (default: 3)"
    parser.add_argument("--threshold", type=_positive, default=3.0, metavar="PERCENT", help=text)


def _add_run_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--retry-failed", action="store_true", help="measure again what failed, and steps that stayed unchecked")
    add("--budget", type=_positive, default=15.0, metavar="SECONDS", help="time to spend on each commit (default: 15)")
    _add_threshold(parser)


def _add_gate_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("base", nargs="?", metavar="BASE", help="default: the merge base with the main branch")
    add("head", nargs="?", metavar="HEAD", help="default: the working tree")
    add("--base-python", metavar="PYTHON", help="compare two existing environments, in place of two commits")
    add("--head-python", metavar="PYTHON", help="the other of the two")
    _add_threshold(parser)
    add("--budget", type=_positive, metavar="SECONDS", help="time to spend measuring (default: by the suite's size)")
    add("--markdown", type=_output_file, metavar="FILE", help="also write the report for a pull request")
    add("--json", type=_output_file, metavar="FILE", help="also write the report as JSON")
    add("--strict", action="store_true", help="exit with 1 for inconclusive and removed cases too")
    add("--all", action="store_true", help="list the unchanged cases too")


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

    record = command("run", "measure what is not yet measured, check the steps, and publish")
    add = record.add_argument
    add("range", nargs="?", metavar="RANGE", help="A..B, A^! or a branch (default: the library's last five commits)")
    _add_run_options(record)

    _add_gate_options(command("gate", "tell whether HEAD is slower than BASE"))

    add = command("calibrate", "show this machine's noise, and the smallest change that the gate can see").add_argument
    add("--budget", type=_positive, default=30.0, metavar="SECONDS", help="time to spend measuring (default: 30)")
    add("--json", type=_output_file, metavar="FILE", help="also write the figures as JSON")

    scheduled = command("nightly", "measure or publish on a schedule, with the results on a branch")
    add = scheduled.add_argument
    add("stage", choices=["measure", "publish"], help="measure and push; or publish all, and move the ref `nightly`")
    add("--remote", default="origin", help="default: origin")
    add("--branch", default="benchmark-results", help="where the results are kept (default: benchmark-results)")
    _add_run_options(scheduled)

    add = command("peers", "time the project's code beside its rivals").add_argument
    add("--only", choices=["contests", "studies"], help="default: both")
    add("--threads", type=_count, action="append", metavar="N", help="for every library (default: 1); may repeat")
    add("--stored", action="store_true", help="show the stored results, and measure nothing")
    add(
        "--figures", type=_output_file, metavar="FILE", help="rewrite the tables at <!-- figures --> in a Markdown file"
    )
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


def _options(kind: type[_Options], args: argparse.Namespace) -> _Options:
    return kind(**{field.name: getattr(args, field.name) for field in dataclasses.fields(kind)})


def _dispatch(args: argparse.Namespace) -> int:
    may_be_bundled = args.command == "peers" and not args.config and not args.repo
    project = nearest_or_bundled() if may_be_bundled else _project(args.config, args.repo)
    match args.command:
        case "run":
            return run(project, args.range, _options(RunOptions, args))
        case "gate":
            return gate(project, _options(GateOptions, args))
        case "calibrate":
            return calibrate(project, args.bench, args.env, args.budget, args.json)
        case "nightly" if args.stage == "measure":
            return nightly.measure(project, args.remote, args.branch, _options(RunOptions, args))
        case "nightly":
            return nightly.publish_and_mark(project, args.remote, args.branch)
        case "peers":
            return peers(project, _options(PeersOptions, args))
        case "publish":
            return publish(project)
        case _:
            return serve(project, args.port)


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv, argparse.Namespace(config=None, machine=None, bench=[], env=[], repo=None))
    # A cancelled job cleans up as after Ctrl-C.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return _dispatch(args)
    except (TrackerError, OSError) as error:
        print(f"pixtrack: {error}", file=sys.stderr)
        return FAILED
    except KeyboardInterrupt:
        print("pixtrack: interrupted", file=sys.stderr)
        return INTERRUPTED
    except Exception:
        traceback.print_exc()  # Python would exit with 1, which means a regression.
        return FAILED
    finally:
        signal.signal(signal.SIGTERM, previous)
