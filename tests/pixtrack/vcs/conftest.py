import pytest

from tests.pixtrack.support.repo import Repo


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "a repo")
