"""The committed files that accept slowdowns. docs/formats.md describes them.

Each acceptance has a file of its own, so that two pull requests never conflict, and so that git can tell which change
brought it.
"""

import dataclasses
import datetime
import functools
import json
import os
import re
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import pydantic

from pixtrack.errors import CorruptFileError, TrackerError
from pixtrack.model.acceptance import Acceptance, AuthoredCommit
from pixtrack.storage import atomic, documents
from pixtrack.vcs import git

FOLDER = ".accepted-slowdowns"
VERSION = 1
_WORDS_IN_NAME = 5

_Percent = Annotated[float, pydantic.Field(gt=0, allow_inf_nan=False)]


class _Stored(pydantic.BaseModel):
    """`up_to` has no default, or a slip in its name would lift the ceiling."""

    reason: Annotated[str, pydantic.StringConstraints(strip_whitespace=True, min_length=1)]
    bench: Annotated[tuple[documents.Regex, ...], pydantic.Field(min_length=1)]
    up_to: _Percent | None
    in_this_change: bool
    commits: tuple[AuthoredCommit, ...]
    ceilings: dict[str, _Percent] = {}


def write(repo: Path, acceptance: Acceptance) -> Path:
    """Into a new file in the working tree."""
    words = re.findall("[a-z0-9]{1,12}", acceptance.reason.lower())[:_WORDS_IN_NAME]
    name = f"{FOLDER}/{'-'.join([datetime.date.today().isoformat(), *words, secrets.token_hex(3)])}.json"
    if git.ask(repo, "check-ignore", "--quiet", name) is not None:
        raise TrackerError(
            f"git ignores {repo / name}, so it would never be committed. Add !/{FOLDER}/** to .gitignore"
        )
    text = json.dumps({"version": VERSION} | dataclasses.asdict(acceptance), indent=2, ensure_ascii=False)
    atomic.write(repo / name, f"{text}\n".encode())
    return repo / name


class Acceptances:
    """Those of the commit `tip`, and any others in the working tree.

    A file that cannot be read is passed to `on_error` and left out. Without that, it raises CorruptFileError.
    """

    def __init__(self, repo: Path, tip: str, on_error: Callable[[CorruptFileError], None] | None = None) -> None:
        self._repo = repo
        self._files_in = functools.cache(self._list_files)
        self._commits_in = functools.cache(functools.partial(git.authored_commits, repo))
        self._all: dict[str, Acceptance] = {}
        files = {path.name: path.read_bytes() for path in (repo / FOLDER).glob("[!.]*.json") if path.is_file()}
        files |= {name: git.git_bytes(repo, "cat-file", "blob", blob) for name, blob in self._files_in(tip).items()}
        for name, data in sorted(files.items()):
            try:
                self._all[name] = _parse(data, repo / FOLDER / name)
            except CorruptFileError as error:
                if not on_error:
                    raise
                on_error(error)

    def covering(self, base: str, head: str) -> list[Acceptance]:
        """Those whose change lies between two commits. One that `base` has already is spent."""

        def covers(name: str, acceptance: Acceptance) -> bool:
            if name in self._files_in(base):
                return False
            if acceptance.in_this_change and name in self._files_in(head):
                return True
            return any(a.is_same_change(b) for a in acceptance.commits for b in self._commits_in(f"{base}..{head}"))

        return [acceptance for name, acceptance in self._all.items() if covers(name, acceptance)]

    def _list_files(self, commit: str) -> dict[str, str]:
        """Each one's blob, by its name."""
        listed = os.fsdecode(git.git_bytes(self._repo, "ls-tree", "-z", "--full-tree", commit, f"{FOLDER}/"))
        return {name: blob for blob, name in re.findall(rf"blob (\w+)\t{FOLDER}/([^.\0][^\0]*\.json)\0", listed)}


def _parse(data: bytes, path: Path) -> Acceptance:
    document = documents.loads(data, path)
    documents.check_version(document, path, VERSION)
    return Acceptance(**dict(documents.parse(_Stored, document, path)))
