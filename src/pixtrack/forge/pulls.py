"""Finds the pull request that a report is for, and comments on it. The report is untrusted, so GitHub says which."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from pixtrack.errors import TrackerError
from pixtrack.forge.api import GitHub, RefusalError
from pixtrack.storage import documents

MARK = "<!-- pixtrack -->"


@dataclass(frozen=True)
class _Ref:
    sha: str


@dataclass(frozen=True)
class _Commit:
    parents: list[_Ref]


@dataclass(frozen=True)
class _Repository:
    full_name: str


@dataclass(frozen=True)
class _Pull:
    head: _Ref
    merge_commit_sha: str | None = None


@dataclass(frozen=True)
class _Numbered:
    number: int


@dataclass(frozen=True)
class _Run:
    head_sha: str
    head_branch: str | None = None
    head_repository: _Repository | None = None


@dataclass(frozen=True)
class Event:
    """What started this workflow. `workflow_run` is the run that measured, which GitHub itself describes."""

    workflow_run: _Run | None = None
    pull_request: _Numbered | None = None

    @classmethod
    def from_environ(cls) -> "Event":
        name = os.getenv("GITHUB_EVENT_PATH")
        return documents.parse(cls, documents.loads(Path(name).read_bytes(), Path(name)), Path(name)) if name else cls()


@dataclass(frozen=True)
class PullRequest:
    number: int
    head: str
    test_merge: str | None  # GitHub's latest merge of the head into the base


def find(github: GitHub, number: int | None, event: Event) -> list[PullRequest]:
    """That of the number, or else those of the event. None are left of a run that a push has overtaken."""
    run = event.workflow_run
    if number := number or (event.pull_request.number if event.pull_request else None):
        pull = _get(github, number)
        if run and run.head_sha != pull.head:
            raise TrackerError(f"the run measured {run.head_sha[:8]}, and pull request {number} is at {pull.head[:8]}")
        return [pull]
    if not run:
        raise TrackerError("say which pull request, with --pr NUMBER")
    if not run.head_repository or not run.head_branch:
        return []  # The fork was deleted.
    # The event's own list of pull requests is empty for a fork.
    head = f"{run.head_repository.full_name.partition('/')[0]}:{run.head_branch}"
    pulls = (_get(github, each.number) for each in github.pages(_Numbered, "pulls", state="open", head=head))
    return [pull for pull in pulls if pull.head == run.head_sha]


def _get(github: GitHub, number: int) -> PullRequest:
    pull = github.call(_Pull, "GET", f"pulls/{number}")
    return PullRequest(number, pull.head.sha, pull.merge_commit_sha)


def owners_of(github: GitHub, commit: str, pulls: list[PullRequest]) -> list[PullRequest]:
    """Those that are at `commit`, or whose newest commit it merges. Raises TrackerError if there is none."""
    found = [pull for pull in pulls if commit in (pull.head, pull.test_merge)]
    if not found and (merged := _merged_by(github, commit)):  # The base has moved on, and the test merge with it.
        found = [pull for pull in pulls if pull.head == merged]
    if not found:
        raise TrackerError(
            f"the report is of {commit[:40]}, which is neither the newest commit of pull request {pulls[0].number}, "
            f"{pulls[0].head[:8]}, nor a merge of it"
        )
    return found


def _merged_by(github: GitHub, commit: str) -> str | None:
    if not re.fullmatch("[0-9a-f]{40,64}", commit):
        return None
    try:
        parents = github.call(_Commit, "GET", f"git/commits/{commit}").parents
    except RefusalError:
        return None
    return parents[1].sha if len(parents) == 2 else None


@dataclass(frozen=True)
class _User:
    login: str


@dataclass(frozen=True)
class _Comment:
    id: int
    body: str | None = None
    user: _User | None = None


def put_comment(github: GitHub, pull: PullRequest, markdown: str) -> bool:
    """pixtrack keeps one on a pull request. Returns whether it is new."""
    body = f"{MARK}\n{markdown}\nFor commit `{pull.head[:8]}`.\n"
    path = f"issues/{pull.number}/comments"
    own = _own(github, [each for each in github.pages(_Comment, path) if (each.body or "").startswith(MARK)])
    if not own:
        github.call(_Comment, "POST", path, body=body)
    elif own.body != body:
        github.call(_Comment, "PATCH", f"issues/comments/{own.id}", body=body)
    return not own


def _own(github: GitHub, marked: list[_Comment]) -> _Comment | None:
    """Anybody can type the mark, and the token could write over their comment."""
    if not marked:
        return None
    try:
        login = github.call(_User, "GET", "/user").login
    except RefusalError:  # A workflow's token, or an app's, is no user's. It writes as a bot.
        return next((each for each in marked if each.user and each.user.login.endswith("[bot]")), None)
    return next((each for each in marked if each.user and each.user.login == login), None)
