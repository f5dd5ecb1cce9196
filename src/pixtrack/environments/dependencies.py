"""The requirements that a project declares: its groups and extras, and those of its wheel."""

import contextlib
import email
import os
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from packaging.dependency_groups import resolve_dependency_groups
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from pydantic import AfterValidator, BaseModel, Field

from pixtrack.environments.survey import read_toml
from pixtrack.errors import TrackerError
from pixtrack.model.context import package_key
from pixtrack.storage import documents

FOR_TESTS = re.compile(r"tests?|testing|bench|benchmarks?")  # the groups and extras that a pytest suite gets

_IMPORTED_AS = {
    "attrs": "attr",
    "beautifulsoup4": "bs4",
    "opencv-python": "cv2",
    "opencv-python-headless": "cv2",
    "pillow": "pil",
    "pymongo": "bson",
    "scikit-image": "skimage",
    "scikit-learn": "sklearn",
}

RequirementText = Annotated[str, AfterValidator(lambda text: str(Requirement(text)))]


class _Metadata(BaseModel):
    name: str = ""
    extras: dict[str, list[RequirementText]] = Field(default={}, alias="optional-dependencies")


class _Uv(BaseModel):
    default_groups: list[str] | str = Field(default=["dev"], alias="default-groups")
    dev: list[RequirementText] = Field(default=[], alias="dev-dependencies")
    sources: dict[str, Any] = {}


class _PoetryGroup(BaseModel):
    dependencies: dict[str, Any] = {}


class _Poetry(BaseModel):
    groups: dict[str, _PoetryGroup] = Field(default={}, alias="group")
    dev: dict[str, Any] = Field(default={}, alias="dev-dependencies")


class _Tools(BaseModel):
    uv: _Uv = _Uv()
    poetry: _Poetry = _Poetry()


class _BuildSystem(BaseModel):
    requires: list[str] = []


class _Pyproject(BaseModel):
    project: _Metadata = _Metadata()
    groups: dict[str, list[RequirementText | dict[str, str]]] = Field(default={}, alias="dependency-groups")
    build_system: _BuildSystem = Field(default=_BuildSystem(), alias="build-system")
    tool: _Tools = _Tools()


class Declared:
    """What the pyproject.toml in a folder declares, if there is one. Groups and extras go by their normal names."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "pyproject.toml"
        pyproject = documents.parse(_Pyproject, read_toml(self.path), self.path)
        uv, poetry = pyproject.tool.uv, pyproject.tool.poetry
        self.name = package_key(pyproject.project.name)
        self.build_requirements = pyproject.build_system.requires
        self.has_sources = bool(uv.sources)  # such as a workspace, which only uv can resolve
        self.extras = {package_key(name): listed for name, listed in pyproject.project.extras.items()}
        self.groups = {package_key(name): listed for name, listed in pyproject.groups.items()}
        others = [(name, _plain(group.dependencies)) for name, group in poetry.groups.items()]
        for name, listed in *others, ("dev", _plain(poetry.dev)), ("dev", uv.dev):
            if listed:
                self.groups[package_key(name)] = [*self.groups.get(package_key(name), []), *listed]
        default = self.groups if uv.default_groups == "all" else map(package_key, uv.default_groups)
        self._default_groups = set() if os.environ.get("UV_NO_DEFAULT_GROUPS") else set(default)

    @property
    def groups_for_tests(self) -> list[str]:
        """The default groups, and those that are named for tests or benchmarks."""
        return [name for name in self.groups if name in self._default_groups or FOR_TESTS.fullmatch(name)]

    def requirements(self, groups: Iterable[str] = (), extras: Iterable[str] = ()) -> list[str]:
        """Never the project itself: a requirement on its own extras stands for those."""
        groups = list(groups)
        if unknown := [name for name in groups if name not in self.groups]:
            choices = ", ".join(self.groups) or "none"
            raise TrackerError(f"{self.path} has no dependency group {unknown[0]!r}. It has: {choices}")
        try:
            grouped = resolve_dependency_groups(self.groups, *groups)
        except ExceptionGroup as errors:
            raise TrackerError(f'"dependency-groups" in {self.path}: {errors.exceptions[0]}') from None
        return sorted({*self._extras(extras, set()), *self._without_itself(grouped, set())})

    def providers(self) -> dict[str, str]:
        """The option that installs each module, by a guess from its package's name. The smallest set is chosen."""
        options = {f"--extra {name}": self.requirements(extras=[name]) for name in self.extras}
        for name in self.groups:
            with contextlib.suppress(TrackerError):
                options[f"--group {name}"] = self.requirements([name])
        found: dict[str, str] = {}
        for option in sorted(options, key=lambda each: len(options[each]), reverse=True):
            for package in map(name_of, options[option]):
                short = re.sub(r"^(python-|py)|-?(python|py)$", "", package)
                found |= dict.fromkeys([short, package, _IMPORTED_AS.get(package, package)], option)
        return found

    def _extras(self, names: Iterable[str], seen: set[str]) -> Iterator[str]:
        wanted = set(map(package_key, names)) - seen
        for name in wanted:
            yield from self._without_itself(self.extras.get(name, []), seen | wanted)

    def _without_itself(self, listed: Iterable[str], seen: set[str]) -> Iterator[str]:
        for requirement in map(Requirement, listed):
            if package_key(requirement.name) == self.name:
                yield from self._extras(requirement.extras, seen)
            else:
                yield str(requirement)


def _plain(dependencies: Mapping[str, Any]) -> list[str]:
    """The names of Poetry's dependencies that come from an index, for every Python. Its lock gives their versions."""
    tables = {name: {"version": each} if isinstance(each, str) else each for name, each in dependencies.items()}
    return [
        f"{name}[{','.join(table.get('extras', []))}]".removesuffix("[]")
        for name, table in tables.items()
        if isinstance(table, dict) and table.keys() <= {"version", "extras"}
    ]


class Wheel:
    def __init__(self, path: Path) -> None:
        with zipfile.ZipFile(path) as archive:
            (file,) = (name for name in archive.namelist() if re.fullmatch(r"[^/]+\.dist-info/METADATA", name))
            metadata = email.message_from_string(archive.read(file).decode(errors="replace"))
            self._sources = {name for name in archive.namelist() if name.endswith(".py")}
        self.path, self.name = path, package_key(metadata["Name"])
        self.extras = list(map(package_key, metadata.get_all("Provides-Extra", [])))
        self._requirements: list[str] = metadata.get_all("Requires-Dist", [])

    def ships(self, path: str) -> bool:
        """Whether it has the module at this path from the top of a repository, or from a folder named src."""
        return path in self._sources or f"/{path}".partition("/src/")[2] in self._sources

    def requirements(self, extras: Iterable[str], markers: Mapping[str, str]) -> list[str]:
        """What it needs with these extras, on the Python that `markers` describe."""
        pending, seen, found = {"", *extras}, set[str](), set[str]()
        while pending := pending - seen:
            seen.add(extra := pending.pop())
            for requirement in map(Requirement, self._requirements):
                if requirement.marker is None or requirement.marker.evaluate({**markers, "extra": extra}):
                    requirement.marker = None
                    if package_key(requirement.name) == self.name:
                        pending.update(map(package_key, requirement.extras))
                    else:
                        found.add(str(requirement))
        return sorted(found)


def name_of(line: str) -> str:
    """The package that a line of a requirements file names. Empty for an option, a path or a bare URL."""
    found = re.match(r"([A-Za-z0-9][\w.-]*)\s*($|[\[(<>=!~;@])", line)
    return package_key(found[1]) if found else ""


def any_version(requirement: str) -> str:
    """The same requirement, without its range of versions."""
    parsed = Requirement(requirement)
    parsed.specifier = SpecifierSet()
    return str(parsed)


def extras_of(name: str, requirements: Iterable[str]) -> set[str]:
    """Those that the requirements ask of one package."""
    return {package_key(extra) for each in requirements if name_of(each) == name for extra in Requirement(each).extras}
