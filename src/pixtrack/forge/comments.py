"""The one comment that pixtrack keeps on a pull request."""

from dataclasses import dataclass

from pixtrack.forge.api import GitHub, RefusalError
from pixtrack.forge.pulls import PullRequest

MARK = "<!-- pixtrack -->"


@dataclass(frozen=True)
class _User:
    login: str


@dataclass(frozen=True)
class _Comment:
    id: int
    body: str | None = None
    user: _User | None = None


def put(github: GitHub, pull: PullRequest, markdown: str) -> bool:
    """Returns whether the comment is new."""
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
