"""Says of a frame which function it is, and whether that is the project's."""

import functools
import importlib.metadata
import re
from dataclasses import dataclass, field
from pathlib import Path

from pixtrack.explain import definitions
from pixtrack.explain.definitions import Definition
from pixtrack.explain.samples import Frame
from pixtrack.explain.sources import Sources, Tree
from pixtrack.model.context import package_key
from pixtrack.model.side import Side

_INSTALLED = re.compile(r"(.*/(?:site|dist)-packages)/(.*)")
_UNNAMED = re.compile(r"0x[0-9a-f]+|\[unknown\]")


@dataclass(frozen=True)
class Place:
    """A function, the same one on both sides."""

    function: str
    file: str
    line: int | None = field(default=None, compare=False)
    ours: bool = field(default=False, compare=False)
    native: bool = field(default=False, compare=False)
    changed: bool = field(default=False, compare=False)


class Locator:
    """For one side, which was built from `tree`. `project` is the name of its distribution."""

    def __init__(self, sources: Sources, tree: Tree, side: Side, project: str) -> None:
        self._sources, self._tree, self._project = sources, tree, package_key(project)
        self._suite, self._checkout = side.suite.resolve(), side.python.parents[1].resolve() / "project"
        self.place, self.owns = functools.cache(self._place), functools.cache(self._owns)
        self._find_symbol = functools.cache(tree.find_symbol)
        self._dependencies = functools.cache(self._files_of_dependencies)

    def _owns(self, file: str) -> bool:
        """Whether a module or a library is the project's: installed by no dependency, or in its checkout or suite."""
        if not Path(file).is_absolute():
            return False
        path = Path(file).resolve()
        if installed := _INSTALLED.fullmatch(str(path)):
            return f"\n{installed[2]}," not in self._dependencies(installed[1])
        return path.is_relative_to(self._checkout) or path.is_relative_to(self._suite)

    def _files_of_dependencies(self, folder: str) -> str:
        """Their RECORDs. The project may go by another name in asv's configuration, but it is not from an index."""
        return "".join(
            f"\n{each.read_text('RECORD')}"
            for each in importlib.metadata.distributions(path=[folder])
            if package_key(each.name or "") != self._project
            and '"file:' not in (each.read_text("direct_url.json") or "")
        )

    def _place(self, frame: Frame) -> Place:
        return self._python(frame) if frame.is_python else self._native(frame)

    def _python(self, frame: Frame) -> Place:
        name = frame.name.replace("<locals>.", "")
        if not self.owns(frame.file) or not Path(frame.file).is_file():
            return Place(name, _short(frame.file))
        file = Path(frame.file).resolve()
        installed = _INSTALLED.fullmatch(str(file))
        path = self._tree.installed_as(installed[2]) if installed else self._tree.built_from(str(file))
        found = definitions.at_line(_definitions_on_disk(file), frame.line or 0, name)
        is_built = installed or file.is_relative_to(self._checkout)  # Both sides run one suite, whatever the diff says.
        if path and found and is_built:
            return self._defined(path, found, native=False)
        name, line = (found.name, found.first) if found else (name, frame.line)
        return Place(name, path or _short(frame.file), line, ours=True)

    def _native(self, frame: Frame) -> Place:
        """py-spy names the source file or the library, never both."""
        library = frame.library or (None if frame.line else frame.file)
        name = definitions.plain_name(frame.name)
        if _UNNAMED.fullmatch(frame.name):
            name = f"[{Path(frame.file).name}]"
        foreign = Place(name, _short(library or frame.file), native=True)
        if (library and not self.owns(library)) or name.lower().startswith("__pyx_") > definitions.is_cython(name):
            return foreign
        if frame.line and (path := self._tree.built_from(frame.file)):
            found = definitions.at_line(self._tree.definitions(path), frame.line, name)
            if found and not definitions.is_cython(name):
                return self._defined(path, found, native=True)
        if (not frame.line or definitions.is_cython(name)) and (named := self._find_symbol(frame.name)):
            return self._defined(*named, native=True)
        if frame.line and path:
            return Place(name, path, frame.line, ours=True, native=True)
        # A line outside the repository is in a header of the system, or in generated code.
        is_ours = not frame.line and not name.startswith("std::")
        return Place(name, foreign.file, ours=is_ours, native=True)

    def _defined(self, path: str, found: Definition, *, native: bool) -> Place:
        path = self._sources.path_in_head(self._tree, path)
        changed = self._sources.is_changed(path, found.name)
        return Place(found.name, path, found.first, ours=True, native=native, changed=changed)


@functools.lru_cache(maxsize=256)
def _definitions_on_disk(file: Path) -> list[Definition]:
    return definitions.definitions(file.name, file.read_bytes())


def _short(file: str) -> str:
    """Without the folder of the environment, which differs between the sides."""
    inside = _INSTALLED.fullmatch(file) or re.fullmatch(r"(.*/lib/python[\d.]+t?)/(.*)", file)
    return inside[2] if inside else Path(file).name
