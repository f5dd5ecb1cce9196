"""How an option is declared, and those that several commands take.

A command's options are the fields of one class, and its parser is built from those. It shares an option with other
commands by deriving from the class here that declares it.
"""

import argparse
import contextlib
import dataclasses
import math
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, dataclass_transform

from packaging.requirements import InvalidRequirement, Requirement

from pixtrack.asvlink.finding import find_project
from pixtrack.asvlink.project import Overrides, Project
from pixtrack.asvlink.snippets import Snippet, project_without_code
from pixtrack.errors import NoConfigError, TrackerError
from pixtrack.history import tracking
from pixtrack.model.comparison import Comparison
from pixtrack.model.exit_code import ExitCode
from pixtrack.model.shard import Shard
from pixtrack.report import gate as gate_report
from pixtrack.storage import atomic


def option(metavar: str | None, help: str, *, default: Any = None, flag: str = "", **how: Any) -> Any:
    """The field `base_python` is the option --base-python, unless `flag` names another. `how` goes to argparse."""
    return dataclasses.field(default=default, metadata={"flag": flag, "metavar": metavar, "help": help} | how)


def repeated(metavar: str, help: str, **how: Any) -> Any:
    """An option whose values are gathered in a list."""
    how |= {"metavar": metavar, "help": f"{help}; may repeat", "action": "append"}
    return dataclasses.field(default_factory=list, metadata={"flag": ""} | how)


def switch(help: str) -> Any:
    return dataclasses.field(default=False, metadata={"flag": "", "help": help, "action": "store_true"})


def positional(metavar: str | None, help: str, **how: Any) -> Any:
    return dataclasses.field(default=None, metadata={"metavar": metavar, "help": help} | how)


@dataclass_transform(frozen_default=True, kw_only_default=True)
class OptionGroup:
    """A class that derives from this one becomes a frozen dataclass."""

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(frozen=True, kw_only=True)(cls)


def add_options(parser: argparse.ArgumentParser, group: Any) -> None:
    """The parser passes on only what was given, and the fields supply the defaults."""
    for field in dataclasses.fields(group):
        how = {"default": argparse.SUPPRESS, **field.metadata}
        if (flag := how.pop("flag", None)) is None:
            parser.add_argument(field.name, **how)
        else:
            parser.add_argument(flag or f"--{field.name.replace('_', '-')}", dest=field.name, **how)


def _regex(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text!r} is not a regular expression: {error}") from None
    return text


def _requirement(text: str) -> str:
    try:
        return str(Requirement(text))
    except InvalidRequirement:
        raise argparse.ArgumentTypeError(f"expected a requirement, such as 'numpy>=2', got {text!r}") from None


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 up, got {text!r}")
    return int(text)


def positive(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a number above 0, got {text!r}")


def _shard(text: str) -> Shard:
    found = re.fullmatch("([0-9]{1,9})/([0-9]{1,9})", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise argparse.ArgumentTypeError(f"expected I/N with I from 1 to N, such as 2/4, got {text!r}")
    return Shard(int(found[1]), int(found[2]))


def output_file(text: str) -> Path:
    path = Path(text).absolute()
    if path.is_dir():
        cause = "it is a folder"
    elif not path.parent.is_dir():
        cause = "its folder does not exist"
    elif not os.access(path if path.exists() else path.parent, os.W_OK):
        cause = "permission denied"
    else:
        return path
    raise argparse.ArgumentTypeError(f"cannot write a file at {path}: {cause}")


class PytestOption(OptionGroup):
    pytest: Path | None = option("PATH", "the cases are the tests in PATH that use a `benchmark` fixture", type=Path)


class PlaceOptions(PytestOption):
    config: Path | None = option("FILE", "asv's configuration (default: the repository's own)", type=Path)
    repo: str | None = option("PATH_OR_URL", "the project to work on; a URL is cloned into the current folder")


class ProjectOptions(PlaceOptions):
    """These may also stand before the command's name."""

    clone: Path | None = option(
        "PATH", "the project's clone, for a suite with a repository of its own", flag="--project", type=Path
    )

    def project(self) -> Project:
        return find_project(self.config, self.clone, self.overrides())

    def overrides(self) -> Overrides:
        return Overrides(self.repo, pytest=self.pytest)


class BenchOption(OptionGroup):
    bench: list[str] = repeated("REGEX", "only the benchmarks that match", type=_regex)


class PythonOption(OptionGroup):
    python: str | None = option("PYTHON", "a version or an interpreter to build with, in place of those configured")


class BuildOptions(BenchOption, PythonOption, ProjectOptions):
    """The options of every command that builds commits and measures them."""

    env: list[str] = repeated("NAME", "asv's name for an environment, or an alias")
    group: list[str] = repeated("NAME", "also install this dependency group of the project")
    extra: list[str] = repeated("NAME", "also install this extra of the project")
    requirements: list[str] = repeated("REQUIREMENT", "also install this package", flag="--with", type=_requirement)

    def overrides(self) -> Overrides:
        return Overrides(self.repo, self.python, self.pytest, self.group, self.extra, self.requirements)


class SnippetOptions(BuildOptions):
    """One case that needs no suite and no configuration."""

    stmt: list[str] = repeated("CODE", "time this line in place of a suite, as timeit does")
    setup: list[str] = repeated("CODE", "a line that runs once, untimed, before --stmt")
    script: Path | None = option("FILE", "time the whole run of this Python file in place of a suite", type=Path)

    def snippet(self) -> Snippet | None:
        if self.setup and not self.stmt:
            raise TrackerError("--setup goes with --stmt")
        if not self.stmt and not self.script:
            return None
        if sum(map(bool, [self.stmt, self.script, self.pytest or self.bench])) > 1:
            raise TrackerError(
                "--stmt and --script each make the one case, so neither goes with the other, --bench or --pytest"
            )
        if self.script and not self.script.is_file():
            raise TrackerError(f"--script takes a Python file, and there is no file {self.script}")
        return Snippet("\n".join(self.stmt), "\n".join(self.setup), self.script and self.script.resolve(), Path.cwd())

    def overrides(self) -> Overrides:
        snippet = self.snippet()
        return dataclasses.replace(super().overrides(), suite=snippet.write_suite if snippet else None)


class InterpreterOptions(SnippetOptions):
    base_python: str | None = option("PYTHON", "compare two existing environments, in place of two commits")
    head_python: str | None = option("PYTHON", "the other of the two")

    def interpreters(self, instead_of: str, given: str | None) -> tuple[str, str] | None:
        """`given` is the first commit that was named, if any."""
        if self.base_python and self.head_python and not given:
            return self.base_python, self.head_python
        if self.base_python or self.head_python:
            raise TrackerError(f"--base-python and --head-python go together, and take the place of {instead_of}")
        return None

    def project(self) -> Project:
        try:
            return super().project()
        except NoConfigError:
            if self.base_python and (snippet := self.snippet()):
                return project_without_code(snippet)
            raise


class MachineOption(OptionGroup):
    machine: str | None = option("NAME", "the name that results are stored under (default: the host name)")


class ThresholdOption(OptionGroup):
    threshold: float = option("PERCENT", "the smallest change that matters (default: 3)", default=3.0, type=positive)


class EverythingOption(OptionGroup):
    everything: bool = switch("measure the cases that the change does not reach, too")


class CommitOptions(OptionGroup):
    base: str | None = positional("BASE", "default: the merge base with the main branch", nargs="?")
    head: str | None = positional("HEAD", "default: the working tree", nargs="?")


class ScalingOptions(OptionGroup):
    shard: Shard | None = option("I/N", "only the I-th of N parts of the suite, for `pixtrack merge`", type=_shard)
    cluster: str | None = option("ADDRESS", "measure on the workers of this Dask scheduler; `local` starts one here")


class JsonOption(OptionGroup):
    json: Path | None = option("FILE", "also write the report as JSON", type=output_file)


class MarkdownOption(OptionGroup):
    markdown: Path | None = option("FILE", "also write the report for a pull request", type=output_file)


class VerdictOptions(MarkdownOption, JsonOption):
    """How `gate` and `merge` deliver a verdict."""

    strict: bool = switch("exit with 1 for inconclusive and removed cases too")
    all: bool = switch("list the unchanged cases too")

    def deliver(self, compare: Callable[[], Comparison]) -> ExitCode:
        """If `compare` fails, the Markdown says why."""
        try:
            comparison = compare()
        except TrackerError as error:
            if self.markdown:
                atomic.write(self.markdown, gate_report.error_as_markdown(str(error)).encode())
            raise
        gate_report.show(comparison, unfold=self.all)
        if self.markdown:
            atomic.write(self.markdown, gate_report.as_markdown(comparison).encode())
        if self.json:
            atomic.write(self.json, gate_report.as_json(comparison).encode())
        return comparison.exit_code(strict=self.strict)


class HistoryOptions(ScalingOptions, EverythingOption, ThresholdOption, MachineOption, BuildOptions):
    """How `run` and `nightly` measure commits."""

    retry_failed: bool = switch("measure again what failed, and steps that stayed unchecked")
    no_bisect: bool = switch("confirm the steps, and leave it to a later run to find their commits")
    budget: float = option("SECONDS", "time to spend on each commit (default: 15)", default=15.0, type=positive)

    def request(self) -> tracking.Request:
        fields = dataclasses.fields(tracking.Request)
        return tracking.Request(**{field.name: getattr(self, field.name) for field in fields})
