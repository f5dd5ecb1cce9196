"""One side of a comparison."""

from dataclasses import dataclass, field
from pathlib import Path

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

    @property
    def runs_pytest(self) -> bool:
        return bool(self.environ.get(PYTEST_VARIABLE))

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
