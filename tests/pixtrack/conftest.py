from pathlib import Path

import pytest

from tests.pixtrack.support.archive import Archive
from tests.pixtrack.support.sample import Sample
from tests.pixtrack.support.toy import COUNTER_SUITE, Toy


@pytest.fixture(scope="session")
def env_dir(tmp_path_factory):
    """Shared, because asv takes many seconds to make an environment."""
    return tmp_path_factory.mktemp("environments")


@pytest.fixture
def toy(tmp_path, env_dir):
    (tmp_path / "home").mkdir()
    # pip's own settings live in the real home, and asv's environments may need them.
    for settings in ".config/pip", ".pip":
        (tmp_path / "home" / settings).parent.mkdir(exist_ok=True)
        (tmp_path / "home" / settings).symlink_to(Path.home() / settings)
    return Toy(tmp_path / "a project", tmp_path / "home", env_dir)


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
