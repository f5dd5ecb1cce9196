"""Stored standings. Each machine has one edition for each set of library versions that it has measured."""

import dataclasses
import hashlib
import json
from pathlib import Path

from pixtrack.model.edition import Edition
from pixtrack.storage import atomic, documents

VERSION = 1
_SUFFIX = ".standings"  # asv would read a *.json file as a result


def paths(results_dir: Path) -> list[Path]:
    return sorted(results_dir.glob(f"peers/*/*{_SUFFIX}"))


def load(path: Path) -> Edition:
    document = documents.read(path)
    documents.check_version(document, path, VERSION)
    return documents.parse(Edition, document, path)


def path_of(edition: Edition, results_dir: Path) -> Path:
    identity = json.dumps([edition.cpu, edition.python, sorted(map(str, edition.installed))])
    return results_dir / "peers" / edition.machine / f"{hashlib.sha256(identity.encode()).hexdigest()[:12]}{_SUFFIX}"


def as_json(edition: Edition, *, quick: bool = False) -> str:
    label = {"quick": True} if quick else {}
    return json.dumps({"version": VERSION} | label | dataclasses.asdict(edition), indent=1)


def save(edition: Edition, results_dir: Path) -> None:
    atomic.write(path_of(edition, results_dir), as_json(edition).encode())
