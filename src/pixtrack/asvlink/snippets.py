"""Makes a suite of one case from the code of `--stmt` and `--setup`, or from the file of `--script`."""

import hashlib
import json
import shutil
import symtable
import tempfile
import textwrap
import weakref
from dataclasses import dataclass
from pathlib import Path

from pixtrack.asvlink.config import CONFIG_NAMES
from pixtrack.asvlink.project import Overrides, Project
from pixtrack.errors import TrackerError
from pixtrack.storage import atomic
from pixtrack.vcs import git

_SUITE = Path(__file__).parents[1] / "workers" / "snippet_suite.py"


@dataclass(frozen=True)
class Snippet:
    """It has either a `stmt` or a `script`, and runs in `folder`."""

    stmt: str
    setup: str
    script: Path | None
    folder: Path

    def write_suite(self, home: Path) -> Path:
        """Returns the suite's folder, which lies under `home` and is named for its content."""
        described = json.dumps({"script": self.script and str(self.script), "folder": str(self.folder)}).encode()
        code = self.script.read_bytes() if self.script else self._module().encode(errors="surrogateescape")
        folder = home / "snippets" / hashlib.sha256(described + code).hexdigest()[:16]
        atomic.write(folder / "pixtrack_snippet/__init__.py", _SUITE.read_bytes())
        atomic.write(folder / "pixtrack_snippet/snippet.json", described)
        if not self.script:
            # Outside the package, where asv would take the user's `repeat` or `setup` for settings of the benchmark.
            atomic.write(folder / "pixtrack_stmt.py", code)
        return folder / "pixtrack_snippet"

    def _module(self) -> str:
        """As in timeit, the setup runs once, and the statement may rebind its names."""
        setup, stmt = textwrap.dedent(self.setup), textwrap.dedent(self.stmt)
        shared = sorted(_bound_names(setup, "--setup") & _bound_names(stmt, "--stmt"))
        body = "\n".join([*(f"global {name}" for name in shared), stmt, "pass"])
        return f"{setup}\n\n\ndef time_stmt():\n{textwrap.indent(body, '    ')}\n"


def _bound_names(code: str, option: str) -> set[str]:
    try:
        compile(code, option, "exec")
    except (SyntaxError, ValueError) as error:
        raise TrackerError(f"the code of {option} is not valid Python: {error}") from None
    symbols = symtable.symtable(code, option, "exec").get_symbols()
    return {each.get_name() for each in symbols if each.is_assigned() or each.is_imported()}


def project_without_code(snippet: Snippet) -> Project:
    """Stands in for a project, where two existing environments are compared outside any."""
    folder = Path(tempfile.mkdtemp(prefix="pixtrack-"))
    config = {"version": 1, "project": "pixtrack-snippet", "repo": ".", "environment_type": "existing"}
    (folder / CONFIG_NAMES[0]).write_text(json.dumps(config), encoding="utf-8")
    identity = "-c", "user.name=pixtrack", "-c", "user.email=pixtrack@localhost"
    git.git(folder, "init", "--template=")
    empty = git.git(folder, *identity, "commit-tree", "--no-gpg-sign", "-m", "No code", git.git(folder, "mktree"))
    git.git(folder, "update-ref", "HEAD", empty)
    project = Project.load(folder / CONFIG_NAMES[0], Overrides(suite=snippet.write_suite))
    weakref.finalize(project, shutil.rmtree, folder, ignore_errors=True)
    return project
