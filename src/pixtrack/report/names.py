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


def parameters(params: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={value}" for name, value in params.items())
