"""Finds the source that says what a benchmark measures."""

import ast
import functools
import importlib.util
from collections.abc import Callable
from pathlib import Path


def workload_reader(suite: Path) -> Callable[[str], str]:
    """For a benchmark's name, its class if that inherits the method, and otherwise nothing.

    asv stores the source of the method and its setup, which for such a class is the harness that many share.
    """

    @functools.cache
    def classes(module: str) -> dict[str, tuple[ast.ClassDef, str]]:
        path = suite.joinpath(*module.split("."))
        try:
            text = importlib.util.decode_source(
                (path / "__init__.py" if path.is_dir() else Path(f"{path}.py")).read_bytes()
            )
            found = [node for node in ast.parse(text).body if isinstance(node, ast.ClassDef)]
        except (OSError, SyntaxError, ValueError):
            return {}
        return {node.name: (node, ast.get_source_segment(text, node) or "") for node in found}

    def workload(name: str) -> str:
        owner, _, method = name.rpartition(".")
        module, _, holder = owner.rpartition(".")
        if "/" in name or holder not in classes(module):
            return ""
        node, source = classes(module)[holder]
        return "" if any(isinstance(each, ast.FunctionDef) and each.name == method for each in node.body) else source

    return workload
