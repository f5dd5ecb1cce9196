"""Finds the file in which a commit pins its packages. uv reads its own kinds; the others give constraints."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from packaging.markers import Marker
from packaging.version import Version

from pixtrack.environments.survey import read_toml, text_of
from pixtrack.model.context import package_key

_PIN = re.compile(r"([\w.-]+)(?:\[[^]]*\])?\s*(===?\s*[\w.+!-]+\s*(?:;.*)?)")


@dataclass(frozen=True)
class Lock:
    path: Path
    lines: list[str]  # as in a requirements file. Those of a pylock.toml are its own

    @property
    def is_binding(self) -> bool:
        """A requirements file may be a leftover, which no tool of the project's keeps in step with it."""
        return self.path.suffix != ".txt"

    @property
    def builds_folders(self) -> bool:
        """Whether installing it builds local code, which may change while the lock does not."""
        return self.path.name == "pylock.toml" and any(
            "directory" in each for each in read_toml(self.path).get("packages", [])
        )

    @property
    def packages(self) -> list[str]:
        """The lines that name no local folder."""
        return [line for line in self.lines if not self._folder(line)]

    def members(self, markers: Mapping[str, str]) -> list[Path]:
        """The local folders that the project depends on, on the Python that `markers` describe."""
        local = [(folder, line.partition(" ; ")[2]) for line in self.lines if (folder := self._folder(line))]
        return [folder for folder, marker in local if not marker or Marker(marker).evaluate(dict(markers))]

    def _folder(self, line: str) -> Path | None:
        folder = self.path.parent / line.partition(" ; ")[0]
        return folder.resolve() if line.startswith(".") and folder.is_dir() else None


def find_lock(folder: Path, top: Path, name: str) -> Path | None:
    """For the project of that name in `folder`. The lock of a workspace may lie above it, up to `top`.

    Running uv once in a project of Poetry's leaves a uv.lock there, which nobody keeps up.
    """
    tools = read_toml(folder / "pyproject.toml").get("tool", {})
    if "poetry" in tools and "uv" not in tools and (folder / "poetry.lock").is_file():
        return folder / "poetry.lock"
    for each in folder, *folder.parents:
        path = each / "uv.lock"
        if each.is_relative_to(top) and f'name = "{package_key(name)}"' in text_of(path):
            return path
    others = [folder / each for each in ("pylock.toml", "poetry.lock", "pdm.lock")]
    pinned = filter(_pins, [folder / "requirements.txt"])
    return next(filter(Path.is_file, [*others, *pinned]), None)


def export_options(path: Path, name: str, groups: Iterable[str], extras: Iterable[str]) -> list[str]:
    """For `uv export`, which refuses a group or an extra that the uv.lock at `path` has not got yet."""
    own: dict[str, Any] = next((each for each in read_toml(path).get("package", []) if each["name"] == name), {})
    return [
        *(f"--group={each}" for each in groups if each in own.get("dev-dependencies", {})),
        *(f"--extra={each}" for each in extras if each in own.get("optional-dependencies", {})),
    ]


def exported(path: Path, text: str) -> Lock:
    """From what `uv export` printed for the uv.lock at `path`. The default index stays the user's."""
    lines = map(str.strip, text.splitlines())
    return Lock(path, [line for line in lines if line and not line.startswith(("#", "--index-url"))])


def read_lock(path: Path) -> Lock:
    """Any but a uv.lock."""
    if path.name == "pylock.toml":
        return Lock(path, text_of(path).splitlines())
    return Lock(path, _pins(path) if path.suffix == ".txt" else _locked_versions(path))


def _locked_versions(path: Path) -> list[str]:
    """A package that is locked once for each range of Pythons may take any of those versions that fits."""
    versions: dict[str, list[str]] = {}
    for package in read_toml(path).get("package", []):
        versions.setdefault(package["name"], []).append(package["version"])
    ordered = {name: sorted(each, key=Version) for name, each in versions.items()}
    return [
        f"{name}=={each[0]}" if len(each) == 1 else f"{name}>={each[0]},<={each[-1]}" for name, each in ordered.items()
    ]


def _pins(path: Path) -> list[str]:
    """Nothing, unless the file pins every package that it names."""
    lines = [re.sub(r"(^|\s)(#|--?\w).*", "", line).strip() for line in text_of(path).replace("\\\n", " ").splitlines()]
    found = [_PIN.fullmatch(line) for line in lines if line]
    return [pin[1] + pin[2] for pin in found if pin] if all(found) else []
