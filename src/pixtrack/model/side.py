"""One side of a comparison."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from pixtrack.model.context import package_key

PYTEST_VARIABLE = "PIXTRACK_PYTEST"  # tells the workers that the suite is a file or folder of pytest tests


@dataclass
class Side:
    """A build, and the suite to run on it. `scratch` is its own, and holds what `setup_cache` makes."""

    python: Path
    environ: dict[str, str]
    suite: Path
    scratch: Path
    launch_method: str | None
    timeout: float
    imports: dict[str, None] = field(default_factory=dict)
    cache: Path | None = None  # a folder that lasts as long as the build, where that outlives the command
    providers: dict[str, str] = field(default_factory=dict)  # the option that installs each optional module

    @property
    def runs_pytest(self) -> bool:
        return bool(self.environ.get(PYTEST_VARIABLE))

    def with_advice(self, text: str) -> str:
        """Adds, to each "No module named", the option that installs that module if the project declares it."""

        def advised(found: re.Match[str]) -> str:
            option = self.providers.get(package_key(found[1]))
            return f"{found[0]} (to install it, add {option})" if option else found[0]

        return re.sub(r"No module named '(\w+)'", advised, text)

    def learn_imports(self, files: dict[str, str]) -> None:
        """What one child had to import, the server imports for all later ones.

        A benchmark module may start threads, which a fork does not survive, so it is shared only under forkserver.
        """
        if self.launch_method != "spawn":
            shares_all = self.launch_method == "forkserver" and not self.runs_pytest
            package = "pytest" if self.runs_pytest else self.suite.name
            shared = [n for n, file in files.items() if shares_all or "-packages" in file or "/lib/python" in file]
            # The suite's __init__ comes first: it is where suites configure a library before its import.
            self.imports |= dict.fromkeys([package, *shared])

    def stop_sharing_imports(self) -> None:
        """For a suite whose imports leave something that a fork does not pass on."""
        self.launch_method, self.imports = "spawn", {}
