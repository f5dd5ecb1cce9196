import pytest

from pixtrack.errors import TrackerError
from pixtrack.vcs import routes
from tests.pixtrack.support.repo import Repo


@pytest.fixture(scope="module")
def forked(tmp_path_factory):
    """The main branch is root, docs, merge, tip. The merge brings in one and two, which fork from the root."""
    repo = Repo.create(tmp_path_factory.mktemp("routes") / "repo")
    commits = {"root": repo.commit({"a.py": "0"}), "docs": repo.commit({"README.md": "", "tests/test_a.py": ""})}
    repo.git("checkout", "-b", "side", commits["root"])
    commits |= {"one": repo.commit({"b.py": "1"}), "two": repo.commit({"b.py": "2"})}
    repo.git("checkout", "main")
    repo.git("merge", "--no-edit", "side")
    commits |= {"merge": repo.git("rev-parse", "HEAD"), "tip": repo.commit({"a.py": "1"})}
    return repo, lambda names: [commits[name] for name in names.split()]


@pytest.mark.parametrize("way", ["root docs merge tip", "one two merge tip", "tip merge docs", "two one root docs"])
def test_a_route_leads_from_any_commit_to_any_other(forked, way):
    repo, named = forked
    assert routes.route(repo.root, named(way)[0], named(way)[-1]) == named(way)


def test_a_merged_branch_runs_the_way_of_the_route(forked):
    repo, named = forked
    assert routes.merged_between(repo.root, *named("docs merge")) == [named("root one two")]
    assert routes.merged_between(repo.root, *named("merge docs")) == [named("two one root")]
    assert routes.merged_between(repo.root, *named("merge tip")) == []


def test_docs_and_tests_are_unlikely_causes(forked):
    repo, named = forked
    assert routes.likely_causes(repo.root, named("root docs merge tip"), []) == set(named("merge tip"))
    assert routes.likely_causes(repo.root, named("root docs merge tip"), ["a.py"]) == set(named("tip"))


def test_unrelated_commits_have_no_route(forked):
    repo, named = forked
    with pytest.raises(TrackerError, match="no commit in common"):
        routes.route(repo.root, repo.git("commit-tree", "-m", "Apart", "HEAD^{tree}"), *named("tip"))
