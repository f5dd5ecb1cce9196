"""An edition holds the standings of one machine with one set of library versions."""

import dataclasses

from pixtrack.model.standings import Entry, Standing


@dataclasses.dataclass(frozen=True)
class Library:
    module: str
    distribution: str
    version: str | None  # None: not installed

    def __str__(self) -> str:
        return f"{self.distribution} {self.version}"


@dataclasses.dataclass(frozen=True)
class PlannedJob:
    name: str
    cases: int
    is_study: bool


@dataclasses.dataclass(frozen=True)
class Edition:
    machine: str
    cpu: str
    python: str
    libraries: list[Library]
    date: str  # of its latest measurement, in ISO 8601
    contests: list[Standing]
    planned: list[PlannedJob] = dataclasses.field(default_factory=list)  # the whole suite, where that is known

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
