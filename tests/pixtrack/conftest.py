import compileall
import subprocess
import venv
from pathlib import Path

import asv
import asv_runner
import pympler
import pytest
from uv import find_uv_bin

import pixtrack
from tests.pixtrack.support.archive import Archive
from tests.pixtrack.support.packages import Packaged
from tests.pixtrack.support.sample import Sample
from tests.pixtrack.support.toy import COUNTER_SUITE, Toy


@pytest.fixture(scope="session", autouse=True)
def uv_settings(tmp_path_factory):
    """No toy uses the installers that asv puts into an environment, and compiling them would be most of its cost."""
    overrides = tmp_path_factory.mktemp("uv") / "overrides.txt"
    overrides.write_text("".join(f"{name}; os_name == 'none'\n" for name in ("pip", "setuptools", "wheel", "build")))
    cache = subprocess.check_output([find_uv_bin(), "cache", "dir"], text=True).strip()  # A toy has another home.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("UV_OVERRIDE", str(overrides))
        patch.setenv("UV_CACHE_DIR", cache)
        yield


@pytest.fixture(scope="session", autouse=True)
def bytecode():
    """Neither a toy nor a worker writes any, so each of their processes would compile these again."""
    for package in pixtrack, asv, asv_runner:
        compileall.compile_dir(Path(package.__file__).parent, quiet=2)


@pytest.fixture(scope="session")
def env_dir(tmp_path_factory):
    """Holds the environment that all the toys of one process share."""
    return tmp_path_factory.mktemp("environments")


@pytest.fixture
def toy(tmp_path, env_dir):
    return Toy(tmp_path, env_dir)


@pytest.fixture
def counter(toy):
    """A toy whose one benchmark returns toy.VALUE, for tests that need no timing."""
    toy.write("benchmarks/suite.py", COUNTER_SUITE)
    return toy


@pytest.fixture
def packaged(tmp_path, monkeypatch):
    return Packaged(tmp_path, monkeypatch)


@pytest.fixture
def archive(tmp_path):
    return Archive(tmp_path / "a project")


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    project = Sample(tmp_path_factory.mktemp("site") / "sample")
    project.publish()
    return project


@pytest.fixture(scope="session")
def bare_python(tmp_path_factory):
    """That of an environment with only what asv installs for `mem_` benchmarks, which is quick to make and to start."""
    folder = tmp_path_factory.mktemp("bare")
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "pympler").symlink_to(Path(pympler.__file__).parent)
    return folder / "bin/python"
