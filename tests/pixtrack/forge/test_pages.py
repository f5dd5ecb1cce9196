"""The action's `deploy`."""

import pytest

from pixtrack import action
from tests.pixtrack.support.github import FORBIDDEN, TOKEN

HEAD = "a" * 40


@pytest.fixture
def deploy(github, monkeypatch, tmp_path):
    github.parents[HEAD] = []

    def run(site, run="1", attempt="1", **changes):
        variables = {
            "PIXTRACK_COMMAND": "deploy",
            "PIXTRACK_ARGUMENTS": "",
            "PIXTRACK_ARTIFACTS": str(tmp_path),
            "PIXTRACK_SITE": site,
            "GITHUB_OUTPUT": str(tmp_path / "outputs"),
            "GITHUB_SHA": HEAD,
            "GITHUB_RUN_ID": run,
            "GITHUB_RUN_ATTEMPT": attempt,
            "ACTIONS_ID_TOKEN_REQUEST_URL": f"{github.url}/identity?api-version=2.0",
            "ACTIONS_ID_TOKEN_REQUEST_TOKEN": TOKEN,
        }
        for name, value in (variables | changes).items():
            monkeypatch.setenv(name, value)
        return action.main()

    return run


def test_a_rerun_and_a_night_with_no_new_commit_both_deploy(deploy, github, tmp_path):
    assert [deploy("11"), deploy("12", attempt="2"), deploy("13", run="2")] == [0, 0, 0]
    assert list(github.deployed.values()) == [11, 12, 13]
    assert (tmp_path / "outputs").read_text().endswith("url=https://example.github.io/sample/\n")


def test_a_job_that_may_not_make_a_commit_deploys_under_its_own(deploy, github, capsys):
    github.faults.append(("POST", *FORBIDDEN))
    assert deploy("11") == 0
    assert github.deployed == {HEAD: 11}
    assert "`contents: write`" in capsys.readouterr().out


def test_what_stops_a_deployment_is_named(deploy, github, capsys):
    assert deploy("") == 2 and "no site to deploy" in capsys.readouterr().err
    assert deploy("11", ACTIONS_ID_TOKEN_REQUEST_URL="") == 2 and "`id-token: write`" in capsys.readouterr().err
    github.outcome = "deployment_content_failed"
    assert deploy("11") == 2 and "deployment_content_failed" in capsys.readouterr().err
    github.may_write = False
    assert deploy("11") == 2 and "Set the Pages source" in capsys.readouterr().err
