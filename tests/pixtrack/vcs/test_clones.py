import pytest

from pixtrack.errors import TrackerError
from pixtrack.vcs.remotes import working_copy
from tests.pixtrack.support.repo import Repo
from tests.pixtrack.support.state import users_state


@pytest.fixture
def url(repo, tmp_path, monkeypatch):
    repo.commit({"a": "1", "asv.conf.json": "{}"})
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    return f"file://{repo.root}"


def test_our_clone_is_updated_though_its_configuration_was_edited(repo, url):
    clone = Repo(working_copy(url))
    clone.write({"asv.conf.json": "edited"})
    newer = repo.commit({"a": "2"})
    assert working_copy(url) == clone.root
    assert (clone.git("rev-parse", "HEAD"), (clone.root / "asv.conf.json").read_text()) == (newer, "edited")


def test_the_users_own_clone_is_never_pulled_into(repo, url, tmp_path):
    clone = repo.clone(tmp_path / "here" / repo.root.name)
    repo.commit({"a": "2"})
    before = users_state(clone.root)
    with pytest.raises(TrackerError, match="will not pull"):
        working_copy(url)
    assert users_state(clone.root) == before
