import json
import re

import pytest

CONTEST = """
import os
import time

class Wait:
    "Sleeps."
    version = "1"
    timeout = 4
    param_names = ["job", "contender"]
    params = [["[b]a|b", "other"], ["ours", "ours_variant", "slow", "absent", "floor", BROKEN]]

    def setup(self, job, contender):
        print("noise on standard output")
        if contender == "absent" or (job == "other" and contender not in ("ours", "slow")):
            raise NotImplementedError
        if contender == "crash":
            os._exit(0)
        self.seconds = {"ours": 0.001, "ours_variant": 0, "slow": 0.02, "floor": 0, "hang": 60}[contender]
        self.libraries = ["rival"] if contender == "slow" else []

    def time_call(self, job, contender):
        time.sleep(self.seconds)

    def track_error(self, job, contender):
        return 0.25 if contender == "slow" else 0

    def track_threads(self, job, contender):
        return int(os.environ["PIXTRACK_THREADS"])
"""

STUDY = '''
"""Is the allocator left alone?

It has a process of its own."""
import os

class Allocator:
    study, steady_allocator = True, False
    param_names, params = ["contender"], [["one"]]

    def time_call(self, contender): pass
    def track_steady(self, contender): return "MALLOC_MMAP_MAX_" in os.environ
'''


@pytest.fixture
def contest(toy):
    toy.write("benchmarks/suite.py", CONTEST.replace("BROKEN", ""))
    toy.configure(pixtrack={"libraries": ["rival", "no_such_library"]})
    toy.environ["PYTHONPATH"] = str(toy.root)
    install_rival(toy, "1.0")
    return toy


def install_rival(toy, version):
    toy.write("rival-0.dist-info/METADATA", f"Name: rival\nVersion: {version}\n")


def peers(toy, *arguments, code=0):
    """What it printed, and its contests."""
    output = toy.run("pixtrack", "peers", "--processes", 1, "--json", "peers.json", *arguments, code=code)
    return output, json.loads((toy.root / "peers.json").read_text())["contests"]


def test_the_table_and_its_json_on_one_thread_and_two(contest):
    output, cases = peers(contest, "--bench", "a.b", "--threads", 1, "--threads", 2)
    assert "[b]a|b, 2 threads" in output
    assert re.search(r"^\[1/1\] suite.Wait.time_call.* \(about \d+ s left\)$", output, re.MULTILINE)
    assert "rival 1.0" in output
    assert "Not installed, so not measured: no_such_library" in output
    assert ["Wait", "slow", "1"] in [line.split()[:3] for line in output.splitlines()]
    for threads, case in zip([1, 2], cases, strict=True):
        assert (case["params"], case["threads"]) == ({"job": "[b]a|b"}, threads)
        assert {e["contender"]: e["error"] for e in case["entries"]} == {
            "ours": 0,
            "ours_variant": 0,
            "slow": 0.25,
            "floor": 0,
        }
        assert case["entries"][0]["tracked"] == {"threads": threads}


@pytest.mark.parametrize(
    ("broken", "message"), [("typo", "KeyError: 'typo'"), ("crash", "status 0"), ("hang", "Timeout")]
)
def test_a_failure_is_shown_and_costs_only_its_own_case(contest, broken, message):
    contest.write("benchmarks/suite.py", CONTEST.replace("BROKEN", repr(broken)))
    output, (first, second) = peers(contest, code=2)
    assert message in output
    assert (len(first["failures"]), second["failures"], len(second["entries"])) == (1, {}, 2)


def test_results_add_up_and_are_kept_by_library_version(contest):
    measured = peers(contest, "--bench", "a.b")[1] + peers(contest, "--bench", "other")[1]
    assert peers(contest, "--stored")[1] == measured

    install_rival(contest, "2.0")
    assert "Leave out --stored" in contest.run("pixtrack", "peers", "--stored", code=2)
    peers(contest, "--bench", "other")
    assert len(list(contest.root.glob("results/peers/*/*"))) == 2

    install_rival(contest, "1.0")
    contest.write("benchmarks/suite.py", CONTEST.replace("BROKEN", "").replace('"other"]', '"renamed"]'))
    assert peers(contest, "--stored")[1] == measured[:1]


def test_a_quick_look_is_labelled_and_is_not_stored(contest):
    contest.write("benchmarks/question.py", STUDY.lstrip())
    contest.write("benchmarks/suite.py", CONTEST.replace("BROKEN", "").replace('"other"]', '"middle", "other"]'))
    output = contest.run("pixtrack", "peers", "--quick", "--json", "peers.json")
    assert "Process 1 of 1" in output
    assert "A quick look" in output
    document = json.loads((contest.root / "peers.json").read_text())
    assert document["quick"] is True
    assert [case["params"] for case in document["contests"]] == [{"job": "[b]a|b"}, {"job": "other"}]
    assert "Leave out --stored" in contest.run("pixtrack", "peers", "--stored", code=2)
    assert "neither --stored nor --figures" in contest.run("pixtrack", "peers", "--quick", "--figures", "a.md", code=2)


def test_a_corrupt_file_is_named_and_left_alone(contest):
    peers(contest, "--bench", "other")
    (stored,) = contest.root.glob("results/peers/*/*")
    stored.write_text("{")
    assert f"{stored} is corrupt" in contest.run("pixtrack", "peers", code=2)
    assert stored.read_text() == "{"


def test_figures_are_rewritten_between_their_markers(contest):
    contest.write("benchmarks/question.py", STUDY.lstrip())
    page = contest.root / "page.md"
    sections = "<!-- figures -->\r\nstale\r\n<!-- /figures -->\r\n<!-- figures question -->\r\n<!-- /figures -->\r\n"
    page.write_bytes(f"Before\r\n{sections}After".encode())
    before = page.read_bytes()
    output = contest.run("pixtrack", "peers", "--processes", 1, "--only", "studies", "--figures", page, code=2)
    assert "Is the allocator left alone?" in output
    assert "<!-- figures --> has no stored results" in output
    assert page.read_bytes() == before

    peers(contest, "--only", "contests", "--figures", page)
    text = page.read_bytes().decode()
    assert text.startswith("Before\r\n<!-- figures -->\r\n")
    assert text.endswith("<!-- /figures -->\r\nAfter")
    assert "stale" not in text
    assert "| `Wait` | `[b]a\\|b` |" in text
    assert "rival 1.0" in text
    assert "\n" not in text.replace("\r\n", "")
    (study,) = peers(contest, "--stored", "--only", "studies", "--figures", page)[1]
    assert study["entries"][0]["tracked"] == {"steady": 0}
    assert page.read_bytes().decode() == text


@pytest.mark.parametrize("text", ["No markers\n", "<!-- figures -->\n<!-- figures a -->\n<!-- /figures -->\n"])
def test_markers_are_checked_before_anything_is_measured(contest, text):
    contest.write("page.md", text)
    assert "needs a line <!-- figures -->" in contest.run("pixtrack", "peers", "--figures", "page.md", code=2)
    assert not (contest.root / "results").exists()


def test_a_suite_with_no_contest_is_explained(toy):
    toy.write("benchmarks/suite.py", "def time_nothing(): pass")
    assert 'last parameter is "contender"' in toy.run("pixtrack", "peers", code=2)
