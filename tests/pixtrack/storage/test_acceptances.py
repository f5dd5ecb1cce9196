"""Which change an acceptance covers, however that change is merged."""

import json

import pytest

from pixtrack.cli import main
from pixtrack.errors import CorruptFileError
from pixtrack.model.acceptance import Acceptance, accepted_reason, ceiling_above
from pixtrack.model.case import CaseId
from pixtrack.storage.acceptances import FOLDER, Acceptances
from tests.pixtrack.support.repo import Repo

CASE = CaseId("suite.time_parse", ("'large'",), "1")


@pytest.fixture
def repo(tmp_path, monkeypatch):
    repo = Repo.create(tmp_path / "a project")
    repo.commit({"asv.conf.json": json.dumps({"version": 1, "project": "sample", "repo": "."})})
    monkeypatch.chdir(repo.root)
    return repo


def change(repo, name):
    repo.write({name: name})
    repo.git("add", "--all")
    repo.git("commit", "--message", name)
    return repo.git("rev-parse", "HEAD")


def accept(*arguments, reason="Checks its input"):
    assert main(["accept", "--bench", "parse", "--reason", reason, "--up-to", "10", *arguments]) == 0


def reasons(repo, base, head):
    return [each.reason for each in Acceptances(repo.root, "HEAD").covering(base, head)]


def covered(repo):
    """The subjects of main's commits that are covered, oldest first."""
    commits = [line.split(" ", 1) for line in repo.git("log", "--first-parent", "--format=%H %s").splitlines()]
    return [subject for commit, subject in reversed(commits[:-1]) if reasons(repo, f"{commit}^", commit)]


MERGES = {
    "merge": (["merge --no-ff --message merged feature"], ["merged"]),
    "squash": (["merge --squash feature", "commit --message squashed"], ["squashed"]),
    "rebase": (["cherry-pick main..feature"], ["slow", "accept"]),
}


@pytest.mark.parametrize("named", [[], ["HEAD"]])
@pytest.mark.parametrize("how", MERGES)
def test_an_acceptance_survives_the_merge_and_covers_that_change_alone(repo, how, named):
    repo.git("switch", "--create", "feature")
    change(repo, "slow")
    accept(*named)
    change(repo, "accept")
    assert reasons(repo, "main", "feature") == ["Checks its input"]
    repo.git("switch", "main")
    change(repo, "another's")
    steps, expected = MERGES[how]
    for step in steps:
        repo.git(*step.split())
    change(repo, "later")
    assert covered(repo) == expected


def test_a_branch_that_goes_on_after_its_squash_is_not_covered_again(repo):
    repo.git("switch", "--create", "feature")
    change(repo, "slow")
    accept()
    change(repo, "accept")
    repo.git("switch", "main")
    repo.git("merge", "--squash", "feature")
    repo.git("commit", "--message", "squashed")
    repo.git("switch", "feature")
    change(repo, "slower still")
    repo.git("merge", "--no-edit", "main")
    assert reasons(repo, "main", "feature") == []


def test_accepting_a_merged_commit_does_not_cover_the_change_that_records_it(repo):
    slow = change(repo, "slow")
    change(repo, "next")
    accept(slow)
    assert covered(repo) == ["slow"]
    change(repo, "accept, and something else")
    assert covered(repo) == ["slow"]


def test_commits_of_origin_that_the_local_main_lacks_are_not_taken_along(repo):
    repo.git("switch", "--create", "feature")
    repo.git("update-ref", "refs/remotes/origin/main", change(repo, "another's"))
    change(repo, "slow")
    accept()
    assert covered(repo) == ["slow"]


def test_it_needs_no_configuration(repo):
    repo.git("rm", "asv.conf.json")
    accept(change(repo, "slow"))
    assert covered(repo) == ["slow"]


def test_editing_a_spent_acceptance_covers_nothing_new(repo):
    accept()
    change(repo, "slow")
    (path,) = (repo.root / FOLDER).iterdir()
    path.write_text(path.read_text().replace("10.0", "90.0"))
    change(repo, "edit")
    assert covered(repo) == ["slow"]


def test_two_pull_requests_merge_without_a_conflict(repo):
    for name in "one", "two":
        repo.git("switch", "--create", name, "main")
        accept(reason="The same words")
        change(repo, f"{name}.txt")
    repo.git("merge", "--no-edit", "one")
    assert len(reasons(repo, "main", "HEAD")) == 2


@pytest.mark.parametrize(
    ("ceilings", "ratio", "reason"),
    [
        ([10], 1.1, "up to 10"),
        ([10], 1.11, None),
        ([10, 20], 1.15, "up to 20"),
        ([10, 20], 1.25, None),
        ([10], None, None),
        ([None], None, "up to None"),
    ],
)
def test_the_ceiling(ceilings, ratio, reason):
    covering = [Acceptance(f"up to {each}", (r"parse\('large'",), each, True, ()) for each in ceilings]
    assert accepted_reason(covering, CASE, ratio) == reason
    assert accepted_reason(covering, CaseId(CASE.name, ("'small'",), "1"), ratio) is None


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_reads_the_same(repo, encoding):
    accept(change(repo, "slow"), reason='Größe, "quoted"')
    (path,) = (repo.root / FOLDER).iterdir()
    path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    change(repo, "accept")
    assert reasons(repo, "HEAD~2", "HEAD~1") == ['Größe, "quoted"']


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"up_to"', '"upto"', '"up_to" in .* is missing'),
        ("10.0", '"10%"', '"up_to" in .* should be a valid number'),
        ('"parse"', '"parse("', r'"bench"\[0\] in .* is not a regular expression'),
        ('"version": 1', '"version": 2', "needs a newer pixtrack"),
        ("true,", "true", "is not valid JSON: .* line 9"),
    ],
)
def test_a_slip_is_named_and_costs_only_its_file(repo, old, new, message):
    accept()
    (path,) = (repo.root / FOLDER).iterdir()
    path.write_text(path.read_text().replace(old, new))
    accept(reason="Sound")
    change(repo, "slow")
    with pytest.raises(CorruptFileError, match=message):
        Acceptances(repo.root, "HEAD")
    errors = []
    assert [each.reason for each in Acceptances(repo.root, "HEAD", errors.append).covering("HEAD^", "HEAD")] == [
        "Sound"
    ]
    assert [path.name in str(error) for error in errors] == [True]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--bench REGEX"),
        (["--bench", "x", "nope"], "no commit 'nope'"),
        (["--bench", "x", "--up-to", "5"], "git ignores"),
        (["--bench", "x", "--reason", "Gr\udcf6\udcdfe"], "'Gr\\udcf6\\udcdfe' is not UTF-8"),
        (["--bench", "\udcf6"], "is not UTF-8"),
    ],
)
def test_a_refusal_writes_nothing(repo, capsys, arguments, message):
    repo.write({".gitignore": "*.json"})
    assert main(["accept", "--reason", "Why", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert not (repo.root / FOLDER).exists()


def test_commits_of_an_upstream_that_origin_lags_behind_are_not_covered(repo, tmp_path, monkeypatch, capsys):
    fork = repo.clone(tmp_path / "fork")
    change(repo, "somebody else's")
    fork.git("remote", "add", "--fetch", "upstream", repo.root)
    fork.git("switch", "--create", "feature", "upstream/main")
    change(fork, "mine")
    monkeypatch.chdir(fork.root)
    accept()
    (file,) = (fork.root / FOLDER).iterdir()
    assert [each["subject"] for each in json.loads(file.read_text())["commits"]] == ["mine"]
    assert " mine\n" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("figures", "higher_is_better", "ceiling"),
    [
        ((1.1, 1.09, 1.11), False, 17),
        ((1.1, 0.5, 90), False, 45),
        ((0.5, 0.5, 0.6), True, 110),
        ((0.9, 0, 1), False, 5),
    ],
)
def test_the_default_ceiling_is_a_little_above_the_interval(figures, higher_is_better, ceiling):
    assert ceiling_above(*figures, higher_is_better) == ceiling


def test_a_merged_commit_gets_the_ceiling_of_its_recorded_step(archive):
    archive.benchmark("suite.track_rate", higher_is_better=True)
    commits = archive.commits([f"Change {n}" for n in range(5)])
    for commit, rate in zip(commits, [30, 30, None, 20, 20], strict=True):
        if rate:
            archive.result(commit, {"suite.track_rate": [rate]})
    assert "of up to 58%" in archive.run("pixtrack", "accept", commits[2], "--bench", "rate", "--reason", "Safer")


def test_a_subject_cannot_turn_the_terminals_text_round(repo, capsys):
    accept(change(repo, "safe\u202eexe.txt"))
    assert "safe\\u202eexe.txt" in capsys.readouterr().out
