"""Runs `python -m pixtrack` and `python -m asv` for the tests."""

import functools
import gc
import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import weakref
from pathlib import Path

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([__name__, "asv.main", "pixtrack.commands.registry", f"{__package__}.preloaded"])


def start(module, arguments, cwd, environ):
    """In a fresh interpreter, with all its output in one pipe."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    # A shell starts its background jobs with Ctrl-C ignored, and children inherit that.
    hears_ctrl_c = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.Popen(command, cwd=cwd, env=environ, text=True, preexec_fn=hears_ctrl_c, **pipes)


def run(module, arguments, cwd, environ, code, timeout):
    """Checks the exit code, and returns all that the command printed.

    Imports would be most of a short command's time, so its process is forked from one that has done them.
    """
    with tempfile.NamedTemporaryFile() as log:
        process = _FORKS.Process(target=_main, args=(module, list(map(str, arguments)), cwd, dict(environ), log.name))
        process.start()
        try:
            process.join(timeout)
        finally:
            process.kill()
            process.join()
        output = Path(log.name).read_text(encoding="utf-8")
    assert process.exitcode == code, output
    return output


def _main(module, arguments, cwd, environ, log):
    """Becomes what a fresh interpreter would be."""
    gc.freeze()  # A collection would copy every page of the imports.
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environ)
    sys.argv = [module, *arguments]
    sys.path[:0] = [str(cwd), *filter(None, environ.get("PYTHONPATH", "").split(os.pathsep))]
    sys.dont_write_bytecode = bool(environ.get("PYTHONDONTWRITEBYTECODE"))
    multiprocessing.set_start_method(None, force=True)
    with Path(log).open("ab") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    try:
        runpy.run_module(module, run_name="__main__")
    finally:
        weakref.finalize._exitfunc()  # which a forked process skips. It removes the temporary folders.
