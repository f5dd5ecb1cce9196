"""Benchmark names and parameters, as people read them."""

from collections.abc import Mapping


def printable(text: str) -> str:
    """On one line, with control characters spelled out, so that it cannot steer a terminal or break a table."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def parameters(params: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={value}" for name, value in params.items())
