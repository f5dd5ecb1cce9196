"""Benchmark names and parameters, as people read them."""

import ast
from collections.abc import Mapping


def plain(value: str) -> str:
    """A parameter without the quotes of asv's repr."""
    try:
        parsed = ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return value
    return parsed if isinstance(parsed, str) else value


def plain_params(params: Mapping[str, str]) -> dict[str, str]:
    return {name: plain(value) for name, value in params.items()}


def printable(text: str) -> str:
    """On one line, with control characters spelled out, so that it cannot steer a terminal or break a table."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def parameters(params: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={value}" for name, value in params.items())
