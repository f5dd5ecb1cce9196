"""Tells from a suite's source which modules cannot hold a chosen case, so that they need not be imported."""

import functools
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from pixtrack.environments.survey import text_of
from pixtrack.model.side import Side

_ALWAYS_LOADED = "__init__.py", "conftest.py"
_IMPORT = re.compile(r"^\s*(?:from [\w. ]+)?import\s*(?:\([^)]*|(?:\\\n|.)*)", re.MULTILINE)
_CLASS = re.compile(r"^class (\w+)", re.MULTILINE)
_FUNCTION = re.compile(r"\b(?:time|track|mem|peakmem|test|bench)\w*(?=\s*[(=])", re.IGNORECASE)


class SuiteSource:
    def __init__(self, side: Side) -> None:
        self._is_pytest = side.runs_pytest
        self.files = sorted(_walk(side.suite)) if side.suite.is_dir() else [side.suite]
        self._modules = [path for path in self.files if path.suffix == ".py"]
        checkouts = (each for each in (side.suite, *side.suite.parents) if (each / ".git").exists())
        self._top = next(checkouts, side.suite.parent) if self._is_pytest else side.suite
        self._text, self._with_imports = functools.cache(text_of), functools.cache(self._read_with_imports)

    def left_out(self, patterns: Sequence[str]) -> list[Path]:
        """The modules that hold no benchmark, or none that the patterns of --bench match.

        A pattern that matches no name in the source may be meant for parameters, so it rules nothing out. One that
        does is also looked for in each module's text, and in that of the suite's modules which it imports.
        """
        modules = [path for path in self._modules if path.name not in _ALWAYS_LOADED]
        kept = {path for path in modules if self._may_hold_benchmarks(path)}
        choices = [choice for pattern in patterns for choice in _alternatives(pattern)]
        named = [{path for path in kept if any(map(_name_part(each).search, self._names(path)))} for each in choices]
        if choices and all(named):
            mentions = {path for path in kept for each in choices if self._mentions(path, each)}
            kept = mentions.union(*named)
        return [path for path in modules if path not in kept]

    def module_of(self, benchmark: str) -> Path | None:
        return next((path for path in self._modules if benchmark.startswith(f"{self._dotted(path)}.")), None)

    def spells_out(self, module: Path, key: str) -> bool:
        """Whether a parameter's key stands in the source, and so is the same in every process."""
        return key.strip("'") in self._with_imports(module)

    def _mentions(self, module: Path, pattern: str) -> bool:
        """A pattern may span a name and parameters that lie apart in the source, so its parts are looked for alone."""
        text, parts = f"{self._dotted(module)}.\n{self._with_imports(module)}", re.split(r"\.[*+]\??|\\\(", pattern)
        return not all(map(_compiles, parts)) or all(re.search(part, text, re.MULTILINE) for part in parts)

    def _may_hold_benchmarks(self, module: Path) -> bool:
        """Ordinary tests may lie beside those that use the `benchmark` fixture."""
        is_apart = not self._is_pytest or re.search("bench|perf", self._dotted(module))
        return bool(is_apart or "benchmark" in self._with_imports(module))

    def _dotted(self, module: Path) -> str:
        return ".".join(module.relative_to(self._top).with_suffix("").parts)

    def _names(self, module: Path) -> Iterator[str]:
        """More than it has, since a class may inherit any method."""
        text, prefix = self._with_imports(module), self._dotted(module)
        owners = [prefix, *(f"{prefix}.{name}" for name in _CLASS.findall(text))]
        return (f"{owner}.{function}" for function in set(_FUNCTION.findall(text)) for owner in owners)

    def _read_with_imports(self, module: Path) -> str:
        above = [each for each in module.parents if each.is_relative_to(self._top)]
        pending, seen = {module, *(folder / name for folder in above for name in _ALWAYS_LOADED)}, set[Path]()
        while pending := pending - seen:
            seen.add(path := pending.pop())
            for word in re.findall(r"\w+", " ".join(_IMPORT.findall(self._text(path)))):
                pending.update(self._by_name.get(word, ()))
        return "\n".join(map(self._text, seen))

    @functools.cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for path in self._modules:
            found.setdefault(path.parent.name if path.stem == "__init__" else path.stem, []).append(path)
        return found


def _walk(suite: Path) -> Iterator[Path]:
    """Without hidden folders, bytecode and environments."""
    for folder, folders, names in os.walk(suite):
        if {"pyvenv.cfg", "conda-meta"}.isdisjoint([*names, *folders]):
            folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
            yield from (Path(folder, name) for name in names)
        else:
            folders.clear()


def _alternatives(pattern: str) -> list[str]:
    """The pattern whole, if any of its bars lies within a group, or if it may set a flag for all its parts."""
    parts = pattern.split("|")
    return parts if all(map(_compiles, parts)) and "(?" not in pattern else [pattern]


def _name_part(pattern: str) -> re.Pattern[str]:
    """What stands before the bracket that opens a case's parameters."""
    start = pattern.partition("\\(")[0]
    return re.compile(start if _compiles(start) else pattern)


def _compiles(pattern: str) -> bool:
    try:
        re.compile(pattern)
    except re.error:
        return False
    return True
