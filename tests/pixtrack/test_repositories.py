"""The commands on the kinds of repository that people have. vcs/ tests each kind more closely, without building."""

import json
import shlex
import shutil
import subprocess
import sys
import sysconfig

import pytest

from pixtrack.commands.registry import COMMANDS
from tests.pixtrack.support.archive import Archive
from tests.pixtrack.support.repo import Repo
from tests.pixtrack.support.state import users_state

pytestmark = pytest.mark.slow

CONTEST = """
class Race:
    params, param_names = ["toy", "other"], ["contender"]
    def time_call(self, contender): pass
"""


def test_no_command_changes_what_the_user_has(counter, tmp_path):
    """With the variables that git gives a hook, which aim every git command at the user's index and HEAD."""
    counter.write("benchmarks/race.py", CONTEST)
    counter.write("benchmarks/suite.py", "def track_value():\n    import toy\n    return toy.VALUE")
    counter.commit("older", "VALUE = 2")
    counter.write("staged.txt", "committed")
    counter.commit("base", "VALUE = 1")
    counter.git("init", "--quiet", "--bare", str(tmp_path / "remote.git"))
    counter.git("remote", "add", "origin", str(tmp_path / "remote.git"))
    counter.git("push", "--quiet", "origin", "trunk")
    counter.git("fetch", "--quiet", "origin")
    counter.git("switch", "--quiet", "--create", "feature")
    counter.write("toy.py", "stashed")
    counter.git("stash", "--quiet")
    counter.write("staged.txt", "staged")
    counter.git("add", "staged.txt")
    counter.write("staged.txt", "and edited again")
    counter.write("toy.py", "VALUE = 1.0")
    counter.write("untracked.txt", "mine")
    counter.write("results/notes.txt", "ignored, and mine")
    counter.environ |= {"GIT_DIR": f"{counter.root}/.git", "GIT_INDEX_FILE": f"{counter.root}/.git/index"}
    counter.environ["GITHUB_TOKEN"] = ""  # A real one is not for tests.

    uses = [
        (0, "init --workflows"),
        (0, "gate --bench track"),
        (2, "comment staged.txt --pr 1"),
        (0, "accept --bench track --reason Intended --up-to 5"),
        (0, "explain --bench Race.*toy --budget 0.1"),
        (0, "calibrate --bench Race --budget 0.1"),
        (0, "bisect HEAD^ HEAD --bench track"),
        (0, "run --bench track"),
        (0, "merge results"),
        (0, "publish"),
        (0, "nightly measure --bench track"),
        (0, "nightly publish"),
        (0, "peers --quick"),
        (2, "serve --port -1"),
    ]
    assert {line.split()[0] for _, line in uses} == COMMANDS.keys()
    before = users_state(counter.root)
    for code, line in uses:
        counter.run("pixtrack", *shlex.split(line), code=code)
        after = users_state(counter.root)
        assert {name: after.get(name) for name in before} == before, line
    ours = "results/", "html/", ".git/logs/", ".accepted-slowdowns/", ".github/"
    added = {name for name in after.keys() - before.keys() if not name.startswith(ours)}
    refs = "heads/nightly", "remotes/origin/nightly", "remotes/origin/benchmark-results"
    assert added == {f".git/refs/{name}" for name in refs}


def add_hook(toy, name, arguments):
    hook = toy.root / ".git/hooks" / name
    hook.write_text(f"#!/bin/sh\nexec {shlex.quote(sys.executable)} -m pixtrack gate {arguments} >&2\n")
    hook.chmod(0o755)


def test_a_pre_commit_hook_leaves_the_commit_as_it_was_meant(counter):
    counter.write("notes.txt", "old")
    counter.commit("base", "VALUE = 2")
    add_hook(counter, "pre-commit", "HEAD")
    counter.write("toy.py", "VALUE = 1")
    counter.write("notes.txt", "new")
    counter.git("commit", "--message", "Notes only", "notes.txt")
    assert counter.git("show", "--name-only", "--format=") == "notes.txt"
    assert counter.git("status", "--porcelain", "--branch") == "## trunk\n M toy.py"


def test_a_pre_push_hook_in_a_worktree_stops_a_slowdown_and_moves_nothing(counter, tmp_path):
    counter.commit("base", "VALUE = 1")
    add_hook(counter, "pre-push", "")
    counter.git("worktree", "add", "--quiet", "-b", "feature", str(tmp_path / "linked"))
    main, counter.root = counter.root, tmp_path / "linked"
    counter.commit("slower", "VALUE = 2")
    before = users_state(main), users_state(counter.root)
    push = ["git", "push", str(main), "feature:pushed"]
    done = subprocess.run(push, cwd=counter.root, env=counter.environ, capture_output=True, text=True)
    assert (done.returncode, "1 slower" in done.stderr) == (1, True), done.stderr
    assert (users_state(main), users_state(counter.root)) == before


def test_an_uncommitted_edit_in_a_submodule_is_measured(counter, tmp_path):
    library = Repo.create(tmp_path / "library")
    library.commit({"toy.py": "VALUE = 1"})
    counter.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", str(library.root), "library")
    counter.configure(install_command=["in-dir={build_dir}/library python ../install.py"])
    counter.commit("base")
    counter.write("library/toy.py", "VALUE = 2")
    assert counter.gate(code=1)[1]["track_value"]["ratio"] == 2


@pytest.mark.parametrize(
    ("options", "base"), [(["--filter=blob:none"], "HEAD^"), (["--depth=1", "--no-single-branch"], "origin/trunk")]
)
def test_the_gate_works_in_the_clones_that_ci_makes(counter, tmp_path, options, base):
    counter.git("config", "uploadpack.allowFilter", "true")
    counter.commit("base", "VALUE = 1")
    counter.git("switch", "--quiet", "--create", "feature")
    counter.write("benchmarks/more.py", "def track_more(): return 1")
    counter.commit("head", "VALUE = 2")
    cases = counter.clone(tmp_path / "clone", *options).gate(base, "HEAD", code=1)[1]
    assert (cases["track_value"]["ratio"], cases["track_more"]["verdict"]) == (2, "added")


def test_a_sparse_checkout_without_the_library_or_the_suite_is_measured_whole(counter):
    counter.commit("base", "VALUE = 1")
    counter.commit("head", "VALUE = 2")
    counter.git("sparse-checkout", "set", "--no-cone", "/asv.conf.json", "/install.py")
    counter.write("untracked.txt", "")
    assert counter.gate("HEAD^", code=1)[1]["track_value"]["ratio"] == 2


def test_sha256_hashes_are_kept_whole_and_a_subject_cannot_steer_the_terminal(counter):
    shutil.rmtree(counter.root / ".git")
    counter.git("init", "--object-format=sha256", "--initial-branch=trunk")
    old, new = counter.commit("old", "VALUE = 1"), counter.commit("new \x1b[2J\x9b", "VALUE = 2")
    outputs = [counter.run("pixtrack", "run"), counter.gate(old, code=1)[0]]
    assert counter.results() == {old: {"suite.track_value": [1]}, new: {"suite.track_value": [2]}}
    assert [(change["base"], change["commit"]) for change in counter.changes("confirmed")] == [(old, new)]

    counter.write("install.py", r"raise SystemExit('new \x1b[2J\x9b')")
    outputs.append(counter.run("pixtrack", "gate", code=2))
    for output in outputs:
        assert ("\x1b" in output, "\x9b" in output, r"new \x1b[2J\x9b" in output) == (False, False, True)


def test_a_url_is_measured_by_its_own_configuration_from_inside_another_project(counter, tmp_path):
    archive = Archive(tmp_path / "another project")
    (counter.root / "asv.conf.json").unlink()
    counter.write("bench/asv.conf.json", json.dumps(counter.config | {"repo": "..", "benchmark_dir": "../benchmarks"}))
    commit = counter.commit("only", "VALUE = 1")
    counter.run("pixtrack", "run", "--repo", f"file://{counter.root}", cwd=archive.root)
    assert list(archive.root.glob(f"{counter.root.name}/bench/results/*/{commit[:8]}-*.json"))
    assert not archive.results.exists()

    counter.git("rm", "--quiet", "bench/asv.conf.json")
    counter.commit("no configuration")
    output = counter.run("pixtrack", "run", "--repo", f"file://{counter.root}", cwd=archive.root, code=2)
    assert "has no asv.conf.json" in output


def test_python_takes_the_place_of_one_that_is_not_installed(counter):
    counter.configure(pythons=["3.1"], include=[{"python": "3.2"}])
    commit = counter.commit("only", "VALUE = 1")
    assert "add --python" in counter.run("pixtrack", "run", code=2)
    counter.run("pixtrack", "run", "--python", sysconfig.get_python_version())
    assert counter.results() == {commit: {"suite.track_value": [1]}}
