"""The table of commands, and the parser that is built from it."""

import argparse
import dataclasses
import importlib.metadata
from collections.abc import Sequence
from typing import Any, Protocol

from pixtrack.commands import (
    accept,
    bisect,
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
from pixtrack.commands.options import ProjectOptions, add_options
from pixtrack.requirements import DISTRIBUTION


class Command(Protocol):
    """What the module of a command defines. It may also have an `EPILOG`, which ends its help."""

    SUMMARY: str

    @property
    def Options(self) -> Any:
        """The class whose fields are its options."""

    def execute(self, options: Any) -> int:
        """Returns the exit code."""


COMMANDS: dict[str, Command] = {
    "init": init,
    "run": run,
    "gate": gate,
    "explain": explain,
    "bisect": bisect,
    "accept": accept,
    "comment": comment,
    "merge": merge,
    "calibrate": calibrate,
    "nightly": nightly,
    "peers": peers,
    "publish": publish,
    "serve": serve,
}


def parse(argv: Sequence[str] | None) -> tuple[Command, Any]:
    """The command that `argv` names, and its options."""
    parser = argparse.ArgumentParser(
        prog="pixtrack",
        description="Track the performance of an asv project.",
        epilog="Exit codes: 0 fine, 1 a regression, 2 a failed build or benchmark, or bad usage.",
    )
    add_options(parser, ProjectOptions)
    parser.add_argument("--version", action="version", version=importlib.metadata.version(DISTRIBUTION))
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in COMMANDS.items():
        sentence = f"{command.SUMMARY[0].upper()}{command.SUMMARY[1:]}."
        epilog = getattr(command, "EPILOG", None)
        subparser = subparsers.add_parser(name, help=command.SUMMARY, description=sentence, epilog=epilog)
        add_options(subparser, command.Options)
    given = vars(parser.parse_args(argv))
    command = COMMANDS[name := given.pop("command")]
    if unused := sorted(given.keys() - {field.name for field in dataclasses.fields(command.Options)}):
        parser.error(f"{name} does not take --{unused[0]}")
    return command, command.Options(**given)
