"""What a measurement ran on, and how that changed along a history."""

import itertools
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Context:
    """What a measurement ran on. `packages` has the real versions, Python's included, without the project's own."""

    cpu: str
    packages: dict[str, str]

    @property
    def facts(self) -> dict[str, str]:
        return {"CPU": self.cpu} | self.packages

    def differences(self, later: "Context") -> list[str]:
        return version_changes(self.facts, later.facts, self.facts | later.facts)


def version_changes(old: Mapping[str, str], new: Mapping[str, str], names: Iterable[str]) -> list[str]:
    """Such as "numpy 2.3.1 → 2.4.0", for those of `names` that differ."""
    changed = (name for name in sorted(names) if old.get(name) != new.get(name))
    return [f"{name} {old.get(name, 'none')} → {new.get(name, 'none')}" for name in changed]


@dataclass(frozen=True)
class ContextChange:
    """`commit` was measured with other packages, or on another CPU, than `previous`."""

    previous: str
    commit: str
    differences: list[str]


def context_changes(contexts: Mapping[str, Context], commits: Iterable[str]) -> list[ContextChange]:
    """Along `commits`, oldest first. Those that were not measured are passed over."""
    measured = itertools.pairwise(commit for commit in commits if commit in contexts)
    return [
        ContextChange(a, b, contexts[a].differences(contexts[b])) for a, b in measured if contexts[a] != contexts[b]
    ]


def package_key(name: str) -> str:
    """A distribution's name in its normal form (PEP 503), which is how packages are recorded."""
    return re.sub(r"[-_.]+", "-", name).lower()
