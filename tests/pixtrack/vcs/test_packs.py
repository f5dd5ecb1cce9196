import pytest

from pixtrack.vcs import packs, trees
from pixtrack.vcs.checkout import check_out
from tests.pixtrack.support.repo import Repo


def carried(source, commits, tmp_path):
    """Checks the last commit out of a repository that has got nothing but packs."""
    sent = set()
    for commit in commits:
        packs.unpack(packs.packs(source.root, commit, sent), tmp_path / "worker", with_files=commit == commits[0])
    source.root.rename(tmp_path / "out of reach")
    check_out(tmp_path / "worker", commits[-1], tmp_path / "build")
    return Repo(tmp_path / "build")


@pytest.mark.parametrize(
    "options", [[], ["--depth=2"], ["--filter=blob:none"], ["--filter=tree:0"]], ids=lambda each: " ".join(each)
)
def test_an_older_commit_can_be_built_and_described_from_any_kind_of_clone(tmp_path, options):
    origin = Repo.create(tmp_path / "origin")
    origin.commit({"a": "0"})
    old = origin.commit({"a": "1", "sub/b": "same"})
    origin.git("tag", "--annotate", "--message=First", "v1")
    new = origin.commit({"a": "2"})
    built = carried(origin.clone(tmp_path / "clone", *options), [new, old], tmp_path)
    assert [(built.root / name).read_text() for name in ("a", "sub/b")] == ["1", "same"]
    assert built.git("describe", "--dirty") == "v1"


def test_uncommitted_work_in_a_submodule_travels(tmp_path):
    inner, outer = Repo.create(tmp_path / "inner"), Repo.create(tmp_path / "outer")
    inner.commit({"file": "committed"})
    outer.git("submodule", "add", inner.root, "lib")
    head = outer.commit({})
    outer.write({"lib/file": "edited"})
    inner.root.rename(tmp_path / "gone")
    built = carried(outer, [head, trees.working_tree(outer.root, []).hash], tmp_path)
    assert (built.root / "lib/file").read_text() == "edited"
    assert (tmp_path / "worker/lib/file").read_text() == "committed"


def test_an_object_is_sent_once(tmp_path):
    repo, sent = Repo.create(tmp_path / "repo"), set()
    first = repo.commit({"large": " ".join(str(number**5) for number in range(9999))})
    second = repo.commit({"small": ""})
    sizes = [len(packs.packs(repo.root, commit, sent)[0].objects) for commit in (first, second)]
    assert sizes[1] < 1000 < sizes[0]
