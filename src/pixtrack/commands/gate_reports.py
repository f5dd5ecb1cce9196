"""How `gate` and `merge` deliver a verdict."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pixtrack.commands.arguments import CommonOptions, output_file
from pixtrack.errors import TrackerError
from pixtrack.model.comparison import Comparison
from pixtrack.model.exit_code import ExitCode
from pixtrack.report import gate_json, gate_markdown, gate_terminal


@dataclass(frozen=True)
class ReportOptions(CommonOptions):
    markdown: Path | None
    json: Path | None
    strict: bool
    all: bool


def add_report_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--markdown", type=output_file, metavar="FILE", help="also write the report for a pull request")
    add("--json", type=output_file, metavar="FILE", help="also write the report as JSON")
    add("--strict", action="store_true", help="exit with 1 for inconclusive and removed cases too")
    add("--all", action="store_true", help="list the unchanged cases too")


def report(compare: Callable[[], Comparison], options: ReportOptions) -> ExitCode:
    """If `compare` fails, the Markdown says why."""
    try:
        comparison = compare()
    except TrackerError as error:
        if options.markdown:
            options.markdown.write_text(gate_markdown.render_error(str(error)), encoding="utf-8")
        raise
    gate_terminal.show(comparison, unfold=options.all)
    if options.markdown:
        options.markdown.write_text(gate_markdown.render(comparison), encoding="utf-8")
    if options.json:
        options.json.write_text(gate_json.render(comparison), encoding="utf-8")
    return comparison.exit_code(strict=options.strict)
