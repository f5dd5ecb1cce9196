"""The suite of `--stmt` and `--script`. It is copied to be a package's __init__.py, with snippet.json beside it.

The user's folder comes last on the path, since it may hold the working tree's copy of the package that is measured.
"""

import contextlib
import importlib.machinery
import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

_SNIPPET = json.loads(Path(__file__).with_name("snippet.json").read_text(encoding="utf-8"))
_LAUNCH = (
    "import os, runpy, sys; del sys.argv[0]; "
    "sys.path[:] = [*filter(None, sys.path), os.path.dirname(sys.argv[0])]; "
    "runpy.run_path(sys.argv[0], run_name='__main__')"
)


def _run_in_a_process() -> None:
    command = [sys.executable, "-c", _LAUNCH, _SNIPPET["script"]]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    done = subprocess.run(command, cwd=_SNIPPET["folder"], **streams)  # type: ignore[call-overload]
    if done.returncode:
        raise RuntimeError(f"the script exited with {done.returncode}:\n{done.stderr.decode(errors='replace')}")


def _run_here() -> None:
    """For a profiler, which sees only this process. Installed packages are imported anew, where they can be."""
    files = {name: str(getattr(module, "__file__", "")) for name, module in list(sys.modules.items())}
    native = tuple(importlib.machinery.EXTENSION_SUFFIXES)
    kept = {"asv_runner", *(name.partition(".")[0] for name, file in files.items() if file.endswith(native))}
    for name, file in files.items():
        if "-packages" in file and name.partition(".")[0] not in kept and name != "__main__":
            del sys.modules[name]
    sys.argv = [_SNIPPET["script"]]
    with contextlib.suppress(SystemExit), open(os.devnull, "w") as nowhere, contextlib.redirect_stdout(nowhere):  # noqa: PTH123
        runpy.run_path(_SNIPPET["script"], run_name="__main__")


def time_script() -> None:
    (_run_here if os.environ.get("PIXTRACK_PROFILING") else _run_in_a_process)()


os.chdir(_SNIPPET["folder"])
if _SNIPPET["script"]:
    sys.path.append(str(Path(_SNIPPET["script"]).parent))
else:
    del time_script
    sys.path += [str(Path(__file__).parents[1]), _SNIPPET["folder"]]
    time_stmt = __import__("pixtrack_stmt").time_stmt
