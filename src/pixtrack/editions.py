"""Stored standings. Each machine has one edition for each set of library versions that it has measured."""

import dataclasses
import hashlib
import importlib.metadata
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from pixtrack import atomic
from pixtrack.errors import CorruptFileError
from pixtrack.standings import Entry, Standing

VERSION = 1
_SUFFIX = ".standings"  # asv would read a *.json file as a result


@dataclasses.dataclass(frozen=True)
class Library:
    module: str
    distribution: str
    version: str | None  # None: not installed

    def __str__(self) -> str:
        return f"{self.distribution} {self.version}"


@dataclasses.dataclass(frozen=True)
class Edition:
    machine: str
    cpu: str
    python: str
    libraries: list[Library]
    date: str  # of its latest measurement, in ISO 8601
    contests: list[Standing]

    @property
    def installed(self) -> list[Library]:
        return [library for library in self.libraries if library.version]

    @property
    def missing(self) -> list[str]:
        return [library.module for library in self.libraries if not library.version]

    def versions(self, entry: Entry) -> list[Library]:
        """The library that it is named after, or else all that it uses."""
        names = entry.libraries or [entry.contender]
        found = [each for name in names for each in self.installed if name in (each.module, each.distribution.lower())]
        namesakes = [each for each in found if each.distribution.lower().startswith(entry.contender.split("_")[0])]
        return list(dict.fromkeys(namesakes or found))

    def path(self, results_dir: Path) -> Path:
        identity = json.dumps([self.cpu, self.python, sorted(map(str, self.installed))])
        return results_dir / "peers" / self.machine / f"{hashlib.sha256(identity.encode()).hexdigest()[:12]}{_SUFFIX}"

    def as_json(self) -> str:
        return json.dumps({"version": VERSION} | dataclasses.asdict(self), indent=1)


def libraries(modules: Iterable[str]) -> list[Library]:
    """As installed beside this interpreter."""
    providers = importlib.metadata.packages_distributions()
    found = []
    for module in modules:
        distribution = providers.get(module, [module])[0]
        try:
            found.append(Library(module, distribution, importlib.metadata.version(distribution)))
        except importlib.metadata.PackageNotFoundError:
            found.append(Library(module, module, None))
    return found


def merged(suite: Sequence[Standing], *results: Sequence[Standing]) -> list[Standing]:
    """The latest result of each case, in the order of `suite`. Those that it has dropped or redefined are left out."""
    place = {(each.name, each.version, *each.params.items()): number for number, each in enumerate(suite)}
    latest = {
        (place[key], each.threads): each
        for standings in results
        for each in standings
        if (key := (each.name, each.version, *each.params.items())) in place
    }
    return [latest[key] for key in sorted(latest)]


def paths(results_dir: Path) -> list[Path]:
    return sorted(results_dir.glob(f"peers/*/*{_SUFFIX}"))


def load(path: Path) -> Edition:
    try:
        fields = json.loads(path.read_bytes())
        if fields.pop("version") > VERSION:
            raise CorruptFileError(f"{path} needs a newer pixtrack")
        fields["libraries"] = [Library(**each) for each in fields["libraries"]]
        fields["contests"] = [
            Standing(**each | {"entries": [Entry(**entry) for entry in each["entries"]]}) for each in fields["contests"]
        ]
        return Edition(**fields)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise CorruptFileError.at(path, error) from error


def save(edition: Edition, results_dir: Path) -> None:
    atomic.write(edition.path(results_dir), edition.as_json().encode())
