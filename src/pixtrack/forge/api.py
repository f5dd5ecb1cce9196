"""GitHub's REST API: the token, paging, rate limits, and errors that say what to do."""

import os
import re
import time
from collections.abc import Callable, Iterator
from http import HTTPStatus
from typing import Any, Self, TypeVar

import pydantic
import requests

from pixtrack.errors import TrackerError

_ATTEMPTS = 4
_TIMEOUT, _LONGEST_WAIT = 30, 300  # seconds
_USUAL_WAIT = 60  # what GitHub asks for, where it names no time
_CURES = {
    HTTPStatus.UNAUTHORIZED: "Check GITHUB_TOKEN",
    HTTPStatus.FORBIDDEN: (
        "The token needs `pull-requests: write` and `contents: read`. A fork's pull request gets no such token, "
        "so comment from a `workflow_run` workflow"
    ),
    HTTPStatus.NOT_FOUND: "Check the number, GITHUB_REPOSITORY, and that the token may read that repository",
}

_T = TypeVar("_T")


class RefusalError(TrackerError):
    """The thing does not exist, or is not for this token."""


class GitHub:
    """A path is within the repository, unless it starts with a slash.

    `cure` is the advice that follows a refusal, where the job is not to comment on a pull request.
    """

    def __init__(self, url: str, repository: str, token: str, say: Callable[[str], None], cure: str = "") -> None:
        self._url, self._repository, self._token, self._say = url.rstrip("/"), repository, token, say
        self._cure = cure

    @classmethod
    def from_environ(cls, say: Callable[[str], None], cure: str = "") -> Self:
        repository, token = (os.getenv(name, "").strip() for name in ("GITHUB_REPOSITORY", "GITHUB_TOKEN"))
        if not re.fullmatch(r"[\w.-]+/[\w.-]+", repository):
            raise TrackerError(f"GITHUB_REPOSITORY should be OWNER/NAME, got {repository!r}")
        if not re.fullmatch("[!-~]+", token):
            raise TrackerError("set GITHUB_TOKEN to a token that may write to pull requests")
        return cls(os.getenv("GITHUB_API_URL") or "https://api.github.com", repository, token, say, cure)

    def call(self, kind: type[_T], method: str, path: str, **body: object) -> _T:
        return _parse(kind, self._request(method, self._address(path), json=body or None))

    def pages(self, kind: type[_T], path: str, **query: str) -> Iterator[_T]:
        """The items of a list, through all its pages."""
        response = self._request("GET", self._address(path), params=query | {"per_page": "100"})
        while True:
            yield from _parse(list[kind], response)  # type: ignore[valid-type]
            if "next" not in response.links:
                return
            url = response.links["next"]["url"]
            if not url.startswith(f"{self._url}/"):
                raise TrackerError(f"the next page is at {url}, and the token goes nowhere but to {self._url}")
            response = self._request("GET", url)

    def _address(self, path: str) -> str:
        return self._url + (path if path.startswith("/") else f"/repos/{self._repository}/{path}")

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """As a plain header, the token would give way to any entry in ~/.netrc."""
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def _request(self, method: str, url: str, attempt: int = 1, **content: Any) -> requests.Response:
        headers = {"Accept": "application/vnd.github+json", "User-Agent": "pixtrack"}
        try:
            response = requests.request(method, url, headers=headers, auth=self._authorize, timeout=_TIMEOUT, **content)
        except requests.RequestException as error:
            raise TrackerError(f"cannot reach {self._url}: {error}") from error
        if response.ok:
            return response
        complaint = f"GitHub answered {method} {url} with {response.status_code}: {_message(response)}"
        wait = _wait(response, attempt)
        if wait is None:
            cure = next((cure for status, cure in _CURES.items() if status == response.status_code), None)
            raise RefusalError(f"{complaint}. {self._cure or cure}") if cure else TrackerError(complaint)
        if attempt == _ATTEMPTS or wait > _LONGEST_WAIT:
            raise TrackerError(f"{complaint}. Try again in {wait:.0f} s")
        self._say(f"{complaint}. Waiting for {wait:.0f} s")
        time.sleep(wait)
        return self._request(method, url, attempt + 1, **content)


def _wait(response: requests.Response, attempt: int) -> float | None:
    """Seconds until another try, if one makes sense. A POST that met a server's error may have taken effect."""
    after, reset = (response.headers.get(name, "") for name in ("Retry-After", "X-RateLimit-Reset"))
    if response.status_code >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return None if response.request.method == "POST" else int(after) if after.isdecimal() else 2 ** (attempt - 1)
    if response.status_code not in (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS):
        return None
    if after.isdecimal():
        return int(after)
    if response.headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time.time(), 0) + 1
    if response.status_code == HTTPStatus.TOO_MANY_REQUESTS or "rate limit" in _message(response).lower():
        return _USUAL_WAIT * 2.0 ** (attempt - 1)
    return None


def _message(response: requests.Response) -> str:
    try:
        return str(response.json()["message"]).rstrip(".")
    except (ValueError, LookupError, TypeError):
        return response.reason


def _parse(kind: type[_T], response: requests.Response) -> _T:
    try:
        return pydantic.TypeAdapter(kind).validate_json(response.content)
    except pydantic.ValidationError as error:
        raise TrackerError(f"{response.url} did not answer as GitHub's API does. Check GITHUB_API_URL") from error
