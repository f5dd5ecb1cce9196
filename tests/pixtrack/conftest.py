import shutil

import pytest

from tests.pixtrack.support.archive import Archive
from tests.pixtrack.support.sample import Sample
from tests.pixtrack.support.toy import COUNTER_SUITE, Toy


@pytest.fixture(scope="session")
def env_dir(tmp_path_factory):
    """Holds one built environment, which all toys share because asv takes many seconds to make it."""
    folder = tmp_path_factory.mktemp("environments")
    first = Toy(tmp_path_factory.mktemp("first"), folder)
    first.write("benchmarks/suite.py", COUNTER_SUITE)
    first.commit("only", "VALUE = 1")
    first.run("pixtrack", "run")
    # Every build copies the environment. Most of its files are those of the installers, which a toy does not use.
    for name in "pip", "setuptools":
        shutil.rmtree(next(folder.glob(f"*/lib/*/site-packages/{name}")))
    return folder


@pytest.fixture
def toy(tmp_path, env_dir):
    return Toy(tmp_path, env_dir)


@pytest.fixture
def counter(toy):
    """A toy whose one benchmark returns toy.VALUE, for tests that need no timing."""
    toy.write("benchmarks/suite.py", COUNTER_SUITE)
    return toy


@pytest.fixture
def archive(tmp_path):
    return Archive(tmp_path / "a project")


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    project = Sample(tmp_path_factory.mktemp("site") / "sample")
    project.publish()
    return project
