"""Where the native core cannot be built, the package installs without it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# Setuptools can make its MSVC compiler anywhere, and tells a free-threaded Python by this variable.
OBSTACLES = {
    "no compiler": ("os.environ.update(CC='/no/cc', CXX='/no/c++')", "cannot run the C++ compiler"),
    "MSVC": ("sys.argv.insert(2, '--compiler=msvc')", "which MSVC lacks"),
    "free-threaded": ("sysconfig.get_config_vars()['Py_GIL_DISABLED'] = 1", "a free-threaded Python lacks"),
}


def build(folder, obstacle, require):
    code = f"""
import os, runpy, setuptools, sys, sysconfig
setup = setuptools.setup
setuptools.setup = lambda **options: setup(**options).get_command_obj("bdist_wheel").ensure_finalized()
{obstacle}
runpy.run_path("setup.py")
"""
    command = [sys.executable, "-c", code, "build_ext", f"--build-lib={folder}", f"--build-temp={folder}"]
    environ = os.environ | {"PIXPREP_REQUIRE_NATIVE": require}
    return subprocess.run(command, cwd=ROOT, env=environ, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize(("obstacle", "cause"), OBSTACLES.values(), ids=OBSTACLES)
def test_the_build_goes_on_and_says_why(tmp_path, obstacle, cause):
    done = build(tmp_path, obstacle, "0")
    assert done.returncode == 0 and cause in done.stderr, done.stderr
    assert not list(tmp_path.rglob("*.so"))


def test_it_stops_where_the_native_core_is_required(tmp_path):
    obstacle, cause = OBSTACLES["MSVC"]
    done = build(tmp_path, obstacle, "1")
    assert done.returncode == 1 and cause in done.stderr and "Traceback" not in done.stderr
