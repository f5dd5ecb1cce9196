"""Markdown in which the project's text stays text."""

import re
from collections.abc import Iterable


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def code(text: str) -> str:
    fence, pad = _fence(text, 1), " " * ("`" in text)
    return f"{fence}{pad}{text}{pad}{fence}" if text else ""


def block(text: str) -> str:
    return f"{_fence(text, 3)}text\n{text}\n{_fence(text, 3)}"


def row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
