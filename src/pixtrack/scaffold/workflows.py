"""GitHub workflows that use pixtrack's action."""

import importlib.metadata
import json
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from pixtrack.errors import TrackerError
from pixtrack.forge.addresses import address_of
from pixtrack.requirements import DISTRIBUTION
from pixtrack.scaffold.starter import Say, render
from pixtrack.vcs import git

# No account can have this name, so no stranger's action can answer to it.
UNKNOWN_ACTION = "_OWNER_/pixprep@main"


@dataclass(frozen=True)
class Workflows:
    action: str | None  # as OWNER/REPO@REF; by default, where pixtrack was installed from
    shards: int

    def files(self, top: Path, config: Path, pythons: list[str], say: Say) -> dict[Path, str]:
        """`pythons` are those that the configuration names."""
        if not (action := self.action or installed_action()):
            say(
                "warning: this pixtrack was not installed from GitHub, so the workflows do not know where its action "
                f"is. Replace {UNKNOWN_ACTION} in them, or delete them and add --action OWNER/REPO@REF"
            )
        python = next((each for each in pythons if re.fullmatch(r"3\.\d+", each)), None)
        values = {"config": _as_text(str(config.relative_to(top))), "python": python, "shards": self.shards}
        return {
            top / f".github/workflows/pixtrack-{name}.yml": render(
                f"{name}.yml", action=action or UNKNOWN_ACTION, **values
            )
            for name in ("gate", "comment", "nightly")
        }


def _as_text(path: str) -> str:
    """The YAML of an input that is exactly this path. GitHub reads expressions within quoted YAML too."""
    if not path.isprintable():
        raise TrackerError(f"a workflow cannot name the path {path!a}. Give that folder a name in printable UTF-8")
    if "${{" in path:
        path = "${{ '" + path.replace("'", "''") + "' }}"
    return json.dumps(path, ensure_ascii=False)


def installed_action() -> str | None:
    """The repository on GitHub that pixtrack was installed from, or that its clone came from, at a fixed commit."""
    source = json.loads(importlib.metadata.distribution(DISTRIBUTION).read_text("direct_url.json") or "{}")
    url, commit = source.get("url", ""), source.get("vcs_info", {}).get("commit_id")
    if "dir_info" in source:
        clone = Path(url2pathname(urlsplit(url).path))
        if not (clone / ".git").exists():
            return None
        url = git.ask(clone, "config", "remote.origin.url") or ""
        commit = git.ask(clone, "merge-base", "HEAD", "origin/HEAD")  # HEAD itself may never have been pushed.
    address = address_of(url)
    return f"{address.path}@{commit}" if commit and address and address.origin == "https://github.com" else None
