"""Names, parameters and lists, as people read them; and Markdown in which they stay text."""

import re
from collections.abc import Mapping, Sequence

_SPELLING = "\u00a0\u202f\u3000\u200c\u200d"  # spaces and joiners that French, Japanese, Persian and emoji need


def printable(text: str) -> str:
    """On one line, with control characters spelled out, so that it cannot steer a terminal or break a table."""
    return "".join(char if char.isprintable() or char in _SPELLING else ascii(char)[1:-1] for char in text)


def printable_lines(text: str) -> str:
    """Likewise, but line breaks and tabs stay."""
    return re.sub(r"[^\t\n -~]", lambda found: printable(found[0]), text.replace("\r\n", "\n"))


def parameters(params: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={value}" for name, value in params.items())


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'s' * (amount != 1)}"


def some(items: Sequence[str], most: int) -> str:
    """Such as "a, b and 3 more"."""
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def code(text: str) -> str:
    """A Markdown code span."""
    fence, pad = _fence(text, 1), " " * ("`" in text)
    return f"{fence}{pad}{text}{pad}{fence}" if text else ""


def block(text: str) -> str:
    """A Markdown code block."""
    return f"{_fence(text, 3)}text\n{text}\n{_fence(text, 3)}"
