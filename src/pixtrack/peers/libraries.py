"""The versions of the libraries that compete."""

import importlib.metadata
from collections.abc import Iterable

from pixtrack.model.edition import Library


def installed_versions(modules: Iterable[str]) -> list[Library]:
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
