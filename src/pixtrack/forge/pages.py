"""Deploys a site to GitHub Pages, from within a workflow.

GitHub knows a deployment by a commit, and may keep the old site when it is given one commit twice. actions/deploy-pages
always names the commit that the run is at, which stays the same on a quiet night and in a re-run.
"""

import os
import time
from collections.abc import Callable

import pydantic

from pixtrack.errors import TrackerError
from pixtrack.forge.api import GitHub, RefusalError

_POLL_EVERY, _POLLS = 5, 120  # seconds, and times
_FAILED = {"deployment_failed", "deployment_content_failed", "deployment_cancelled", "deployment_lost"}
_CURE = "Set the Pages source to GitHub Actions. The job needs `pages: write`, `id-token: write` and `contents: write`"


class _Object(pydantic.BaseModel):
    sha: str


class _Commit(pydantic.BaseModel):
    tree: _Object


class _Identity(pydantic.BaseModel):
    value: str


class _Deployment(pydantic.BaseModel):
    id: int | str
    page_url: str


class _Progress(pydantic.BaseModel):
    status: str


def deploy(artifact: int, say: Callable[[str], None]) -> str:
    """Deploys the artifact of this run that has that number, waits for the outcome, and returns the site's address."""
    github, at = GitHub.from_environ(say, _CURE), os.environ["GITHUB_SHA"]
    identity = _identity(say)

    def start(commit: str) -> _Deployment:
        body = {"artifact_id": artifact, "pages_build_version": commit, "oidc_token": identity}
        return github.call(_Deployment, "POST", "pages/deployments", **body)

    try:
        deployment = start(_fresh_commit(github, at))
    except RefusalError as error:
        say(f"{error}. Deploying under {at[:8]} instead, for which GitHub may keep an earlier site")
        deployment = start(at)
    for _ in range(_POLLS):
        status = github.call(_Progress, "GET", f"pages/deployments/{deployment.id}").status
        if status == "succeed":
            return deployment.page_url
        if status in _FAILED:
            raise TrackerError(f"GitHub did not deploy the site: {status}. Run the job again")
        time.sleep(_POLL_EVERY)
    raise TrackerError(f"the deployment is still {status!r} after {_POLL_EVERY * _POLLS} s. Run the job again")


def _identity(say: Callable[[str], None]) -> str:
    """The OpenID Connect token by which the job shows that it may deploy."""
    url, token = (os.getenv(f"ACTIONS_ID_TOKEN_REQUEST_{name}") for name in ("URL", "TOKEN"))
    if not url or not token:
        raise TrackerError("to deploy, the job needs the permission `id-token: write`")
    origin, _, path = url.rpartition("/")
    return GitHub(origin, "", token, say, _CURE).call(_Identity, "GET", f"/{path}").value


def _fresh_commit(github: GitHub, parent: str) -> str:
    """A commit that changes nothing and is on no branch. GitHub refuses a deployment under any made-up name."""
    tree = github.call(_Commit, "GET", f"git/commits/{parent}").tree.sha
    run, attempt = os.environ["GITHUB_RUN_ID"], os.environ["GITHUB_RUN_ATTEMPT"]
    message = f"Deploy the benchmarks' site from run {run}, attempt {attempt}"
    return github.call(_Object, "POST", "git/commits", message=message, tree=tree, parents=[parent]).sha
