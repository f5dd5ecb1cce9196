import json
import re
import time
from dataclasses import replace
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from pixtrack.cli import main
from pixtrack.forge.pulls import MARK
from pixtrack.model.shard import Shard
from pixtrack.report import gate as gate_report
from tests.pixtrack.support.explanations import explanation
from tests.pixtrack.support.github import BOT
from tests.pixtrack.support.reports import comparison, row

HEAD, MERGE, BASE, OTHER = (letter * 40 for letter in "abcd")
LIMITED = {"message": "You have exceeded a secondary rate limit."}


@pytest.fixture(autouse=True)
def pull_request(github, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    github.add_pull(7, HEAD, merge=MERGE)
    github.add_pull(8, OTHER, "example:another")
    write(row("slower", 1.5))


@pytest.fixture
def waits(monkeypatch):
    waits = []
    monkeypatch.setattr("pixtrack.forge.api.time.sleep", waits.append)
    return waits


@pytest.fixture
def workflow_run(monkeypatch):
    """As for a fork, the event lists no pull request."""
    run = {"head_sha": HEAD, "head_branch": "feature", "head_repository": {"full_name": "fork/x"}, "pull_requests": []}
    Path("event").write_text(json.dumps({"action": "completed", "workflow_run": run}))
    monkeypatch.setenv("GITHUB_EVENT_PATH", "event")


def write(*rows, path="gate.json", **changes):
    Path(path).write_text(gate_report.as_json(replace(comparison(*rows), **{"head": HEAD} | changes)))


def comment(number=7):
    return main(["comment", "gate.json", "--pr", str(number)])


@pytest.mark.parametrize("login", [BOT, "a-maintainer"])
def test_one_comment_is_kept_up_to_date_and_nobody_elses_is_touched(github, login):
    github.login = login
    github.add_comment(7, "a-stranger", f"{MARK}\nMine")
    for number in range(230):
        github.add_comment(7, login, f"> {MARK} quoted {number}")
    others = json.dumps(github.comments)
    assert comment() == 0
    assert "1.50x slower" in github.comments[-1]["body"]
    write(row("faster", 0.5))
    assert (comment(), comment()) == (0, 0)
    assert json.dumps(github.comments[:-1]) == others
    assert "2.00x faster" in github.comments[-1]["body"]
    assert [each.split()[0] for each in github.requests if not each.startswith("GET")] == ["POST", "PATCH"]


@pytest.mark.parametrize(
    ("head", "parents", "belongs"),
    [
        (MERGE, [], True),
        ("e" * 40, [BASE, HEAD], True),
        ("e" * 40, [BASE, OTHER], False),
        ("e" * 40, [HEAD], False),
        (OTHER, [], False),
        ("../../pulls/7", [], False),
    ],
)
def test_a_report_has_to_be_of_the_newest_commit_or_a_merge_of_it(github, capsys, head, parents, belongs):
    github.parents = {head: parents} if parents else {}
    write(row(), head=head)
    assert (comment(), len(github.comments)) == ((0, 1) if belongs else (2, 0))
    assert ("neither the newest commit" in capsys.readouterr().err) != belongs


def test_a_forks_run_finds_its_pull_request_and_cannot_reach_another(github, workflow_run):
    write(row(), head=OTHER)
    assert (main(["comment", "gate.json"]), comment(8), github.comments) == (2, 2, [])
    write(row())
    assert main(["comment", "gate.json"]) == 0
    assert [each["issue"] for each in github.comments] == [7]


def test_a_run_that_a_push_has_overtaken_says_nothing(github, workflow_run):
    github.add_pull(7, "e" * 40)
    assert (main(["comment", "gate.json"]), github.comments) == (0, [])


def test_shards_are_joined_and_a_missing_one_takes_the_old_verdict_away(github, workflow_run):
    write(row(name="one"), shard=Shard(1, 2, "abc"))
    write(row("faster", 0.5), shard=Shard(2, 2, "abc"), path="second.json")
    assert main(["comment", "."]) == 0
    assert "1 faster, 1 unchanged" in github.comments[0]["body"]
    assert main(["comment", "gate.json"]) == 2
    assert ["shard 2/2 is missing" in each["body"] for each in github.comments] == [True]


@pytest.mark.parametrize(
    "text",
    [
        "@a-team",
        "#8",
        "GH-8",
        "www.example.invalid",
        "a1b2c3d4e5",
        "[a](https://example.invalid)",
        "`</code><img src=x>``",
        "x\n\n```\n</details>\n# @a-team",
        "\\|`\\|<b>",
    ],
)
def test_every_text_of_a_report_stays_in_code(github, text):
    odd = replace(row("slower", 2, name=text, **{text: text}), note=text, unit=text)
    function = replace(explanation().functions[0], function=text, file=text, callee=text)
    odd = replace(odd, explanation=explanation(name=text, functions=(function,), notes=(text,), profilers=(text,)))
    rows = odd, replace(odd, accepted=text), replace(row("failed"), note=text), replace(row("added"), note=text)
    texts = dict.fromkeys(["base_title", "head_title", "environment", "cpu"], text)
    write(*rows, row(name=text, **{text: "other"}), head_packages={text: text}, **texts)
    assert comment() == 0
    page = MarkdownIt("commonmark").enable("table").render(github.comments[0]["body"])
    prose = re.sub("<code[^>]*>[^<]*</code>", "", page)
    assert not re.search("a-team|#8|GH-8|example|a1b2|<img|<b>|<a |<h1", prose)
    assert page.count("</details>") == 1


def test_a_huge_report_fits_with_its_regressions_first(github):
    long = "🐢\x1b" * 50_000
    rows = [row("faster", 0.5, name=f"time_{number}") for number in range(2000)]
    write(*rows, row("slower", 2, name=long), cpu=long, head_title=long, head_packages={long: long})
    assert comment() == 0
    body = github.comments[0]["body"]
    assert body.index("2.00x slower") < body.index("2.00x faster")


@pytest.mark.parametrize(
    ("fault", "least", "most"),
    [
        (("POST", 403, LIMITED, {"Retry-After": "17"}), 17, 17),
        (("GET", 429, {}, {"Retry-After": "3"}), 3, 3),
        (("POST", 403, LIMITED, {}), 60, 60),
        (("GET", 403, {}, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": 100}), 50, 101),
        (("GET", 502, "Bad gateway", {}), 1, 1),
    ],
)
def test_a_rate_limit_is_waited_for(github, waits, fault, least, most):
    headers = {name: int(time.time()) + value if "Reset" in name else value for name, value in fault[3].items()}
    github.faults = [(*fault[:3], headers)]
    assert (comment(), len(github.comments), len(waits)) == (0, 1, 1)
    assert least <= waits[0] <= most


@pytest.mark.parametrize(
    ("faults", "message", "tries"),
    [
        ([("GET", 403, LIMITED, {"Retry-After": "3600"})], "Try again in 3600 s", 1),
        ([("GET", 429, LIMITED, {"Retry-After": "1"})] * 9, "secondary rate limit. Try again", 4),
        ([("POST", 502, "Bad gateway")], "with 502", 1),
        ([("GET", 200, "A login page")], "Check GITHUB_API_URL", 1),
    ],
)
def test_it_gives_up_where_trying_again_would_not_help(github, waits, capsys, faults, message, tries):
    github.faults = list(faults)
    assert (comment(), github.comments, len(waits) + 1) == (2, [], tries)
    assert message in capsys.readouterr().err


def test_the_token_does_not_follow_a_link_out_of_the_api(github, workflow_run, capsys):
    github.faults = [("GET", 200, [], {"Link": f'<{github.url.replace("/api/v3", "/elsewhere")}>; rel="next"'})]
    assert (main(["comment", "gate.json"]), len(github.requests)) == (2, 1)
    assert "the token goes nowhere but" in capsys.readouterr().err


def test_a_read_only_token_is_told_the_cure(github, capsys):
    github.may_write = False
    assert comment() == 2
    assert "comment from a `workflow_run` workflow" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("variables", "arguments", "message"),
    [
        ({}, "gate.json --pr 9", "404: Not Found. Check the number"),
        ({}, "gate.json", "--pr NUMBER"),
        ({}, "gone.json --pr 7", "no report at gone.json"),
        ({"GITHUB_TOKEN": "expired"}, "gate.json --pr 7", "401: Bad credentials"),
        ({"GITHUB_TOKEN": ""}, "gate.json --pr 7", "set GITHUB_TOKEN"),
        ({"GITHUB_REPOSITORY": "sample"}, "gate.json --pr 7", "should be OWNER/NAME"),
        ({"GITHUB_API_URL": "no scheme"}, "gate.json --pr 7", "cannot reach no scheme"),
    ],
)
def test_bad_usage_is_explained(github, monkeypatch, capsys, variables, arguments, message):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert (main(["comment", *arguments.split()]), github.comments) == (2, [])
    assert message in capsys.readouterr().err
