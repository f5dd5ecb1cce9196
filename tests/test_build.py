"""Building: the package installs where its native core cannot be built, and the wheels can be tested."""

import importlib.metadata
import os
import subprocess
import sys
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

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


def test_the_property_tests_collect_with_what_the_wheels_workflow_installs():
    for script in ".github/workflows/wheels.yml", "tools/sanitize.sh", "tools/test-aarch64.sh":
        assert "tools/property-tests.txt" in (ROOT / script).read_text()
    installed = [line for line in (ROOT / "tools/property-tests.txt").read_text().splitlines() if line[0] != "#"]
    for name in installed:
        needs = map(Requirement, importlib.metadata.requires(name) or [])
        installed += [need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""})]
    allowed = {*map(canonicalize_name, installed), "pixprep"}
    owners = importlib.metadata.packages_distributions()
    absent = [module for module, names in owners.items() if allowed.isdisjoint(map(canonicalize_name, names))]
    code = f"""if True:
        import sys, pytest
        from importlib.machinery import PathFinder
        find = PathFinder.find_spec
        PathFinder.find_spec = lambda name, *where: None if name in {absent} else find(name, *where)
        sys.exit(pytest.main(sys.argv[1:]))
    """
    environ = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PIXPREP_TEST_ALL": ""}
    command = [sys.executable, "-c", code, "--collect-only", "-qq", "-m", "property", "tests/pixprep"]
    done = subprocess.run(command, cwd=ROOT, env=environ, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
