"""Imports run in one direction."""

import ast
import graphlib
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "src"
MODULES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in SOURCE.glob("pix*/**/*.py")
}


def imported_by(module):
    """When it is loaded, which leaves out imports for types and imports within functions."""
    for node in ast.parse(MODULES[module].read_text(encoding="utf-8")).body:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in names)


@pytest.mark.parametrize(("package", "other"), [("pixprep", "pixtrack"), ("pixtrack", "pixprep")])
def test_the_packages_never_import_each_other(package, other):
    imported = {name.split(".")[0] for module in MODULES if module.startswith(package) for name in imported_by(module)}
    assert package in imported
    assert other not in imported


@pytest.mark.parametrize(("package", "depth"), [("pixprep", None), ("pixtrack", None), ("pixtrack", 2)])
def test_there_is_no_cycle_among_modules_or_the_trackers_folders(package, depth):
    graph = {}
    for module in (name for name in MODULES if name.startswith(package)):
        importer, *imported = (".".join(name.split(".")[:depth]) for name in (module, *imported_by(module)))
        graph.setdefault(importer, set()).update(set(imported) - {importer})
    assert graph.keys() <= set(graphlib.TopologicalSorter(graph).static_order())  # which raises on a cycle
