"""The table of commands, and the parser that is built from it."""

import argparse
import importlib.metadata
from collections.abc import Sequence
from typing import Protocol

from pixtrack.commands import (
    accept,
    calibrate,
    comment,
    explain,
    gate,
    init,
    merge,
    nightly,
    peers,
    publish,
    run,
    serve,
)
from pixtrack.commands.arguments import common_options
from pixtrack.model.exit_code import ExitCode
from pixtrack.requirements import DISTRIBUTION


class Command(Protocol):
    """What the module of a command defines."""

    SUMMARY: str

    def add_arguments(self, parser: argparse.ArgumentParser) -> None: ...

    def execute(self, args: argparse.Namespace) -> ExitCode: ...


COMMANDS: dict[str, Command] = {
    "init": init,
    "run": run,
    "gate": gate,
    "explain": explain,
    "accept": accept,
    "comment": comment,
    "merge": merge,
    "calibrate": calibrate,
    "nightly": nightly,
    "peers": peers,
    "publish": publish,
    "serve": serve,
}


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    common = common_options()
    parser = argparse.ArgumentParser(
        prog="pixtrack",
        description="Track the performance of an asv project.",
        epilog="Exit codes: 0 fine, 1 a regression, 2 a failed build or benchmark, or bad usage.",
        parents=[common],
    )
    parser.add_argument("--version", action="version", version=importlib.metadata.version(DISTRIBUTION))
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in COMMANDS.items():
        sentence = f"{command.SUMMARY[0].upper()}{command.SUMMARY[1:]}."
        command.add_arguments(subparsers.add_parser(name, help=command.SUMMARY, description=sentence, parents=[common]))
    return parser.parse_args(argv)
