"""A repository's pages, from the URL of its remote."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

_KNOWN_HOSTS = re.compile(r"(?:ssh\.|altssh\.|www\.)?(github\.com|gitlab\.com|bitbucket\.org)(?:[-_]\w+)?")


@dataclass(frozen=True)
class Address:
    origin: str  # the scheme and host
    path: str

    @property
    def url(self) -> str:
        return f"{self.origin}/{self.path}"

    @property
    def commit_url(self) -> str:
        """What a hash is appended to."""
        page = "-/commit" if "gitlab" in self.origin else "commits" if "bitbucket" in self.origin else "commit"
        return f"{self.url}/{page}/"


def address_of(remote: str) -> Address | None:
    """Without any password or token in the URL. None for a folder, or a host that is only an SSH alias."""
    parts = urlsplit(remote if "://" in remote else f"ssh://{remote.replace(':', '/', 1)}" if ":" in remote else "")
    host, path = parts.hostname or "", parts.path.strip("/").removesuffix(".git")
    if known := _KNOWN_HOSTS.fullmatch(host):
        return Address(f"https://{known[1]}", path)
    if parts.scheme in ("http", "https"):
        return Address(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}", path)
    return Address(f"https://{host}", path) if "." in host else None
