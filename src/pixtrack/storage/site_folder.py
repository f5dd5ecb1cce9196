"""Replaces the published site, and nothing else that its folder holds.

The plugin uses this where pixtrack is not installed, so its imports are relative, or of what comes with asv.
"""

import contextlib
import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

from ..errors import TrackerError, describe
from . import atomic, locks

_OWN = ".pixtrack"  # holds the list of the site's files, the lock, and a site that is being built
_LIST = f"{_OWN}/files.json"

# What people put in a folder that is meant for a site.
_COMPANIONS = re.compile(r"README(\.\w+)?|CNAME|\.git\w*|\.keep|\.nojekyll|\.DS_Store|\.pixtrack")

# The files of a site that plain asv wrote, which has no list.
_ASV_FILES = re.compile(
    r"""(index|error)\.html | (index|info|regressions)\.json | regressions\.xml | swallow\.(ico|png) | graphs/.*\.json
    | (asv|asv_ui|graphdisplay|regressions|summarygrid|summarylist|jquery\.flot\.axislabels)\.js
    | (asv|regressions|summarylist)\.css""",
    re.VERBOSE,
)


def check(site: Path, others: Mapping[str, Path]) -> None:
    """Refuses a folder that serves another purpose. `others` are the project's folders, by what they hold."""
    for what, folder in others.items():
        if folder.resolve().is_relative_to(site.resolve()):
            raise _refusal(site, f"holds {what}")
    if site.exists() and not site.is_dir():
        raise _refusal(site, "is a file")
    if site.is_dir() and not (site / _LIST).exists() and not _is_asv_site(site):
        foreign = sorted(entry.name for entry in site.iterdir() if not _COMPANIONS.fullmatch(entry.name))
        if foreign:
            raise _refusal(site, f"holds files that no publish wrote, such as {foreign[0]!r}")


@contextlib.contextmanager
def replacing(site: Path, others: Mapping[str, Path]) -> Iterator[Path]:
    """Yields a place to build a site in. Unless that fails, its files take the place of the last site's."""
    check(site, others)
    site = site.resolve()
    new = site / _OWN / "new"
    with locks.exclusive(site / _OWN / "lock", f"another publish is writing {site}"):
        shutil.rmtree(new, ignore_errors=True)
        try:
            yield new
            _move_in(new, site)
        except OSError as error:
            raise TrackerError(f"cannot publish to {site}: {describe(error)}") from error
        finally:
            shutil.rmtree(new, ignore_errors=True)


def _move_in(new: Path, site: Path) -> None:
    present, fresh = _files_in(site), _files_in(new)
    old = _published(site, present)
    foreign = present - old
    clashes = foreign & (fresh | _folders_of(fresh)) | fresh & _folders_of(foreign)
    if clashes:
        raise _refusal(site, f"holds {min(clashes)!r}, which no publish wrote, and the site needs that name")
    # Listed first, so that the next publish can clear up wherever this one is stopped.
    _write_list(site, old | fresh)
    for name in _folders_of(fresh):  # Before any file moves, since a full disk may refuse a folder.
        (site / name).mkdir(parents=True, exist_ok=True)
    for name in fresh:
        (new / name).replace(site / name)
    for name in old - fresh:
        (site / name).unlink()
    for name in sorted(_folders_of(old) - _folders_of(fresh), reverse=True):
        with contextlib.suppress(OSError):  # It holds something else too.
            (site / name).rmdir()
    _write_list(site, fresh)


def _published(site: Path, present: set[str]) -> set[str]:
    """Those of the files present that an earlier publish wrote."""
    with contextlib.suppress(FileNotFoundError, ValueError, LookupError, TypeError):
        return present & set(json.loads((site / _LIST).read_bytes())["files"])
    return set(filter(_ASV_FILES.fullmatch, present)) if _is_asv_site(site) else set()


def _is_asv_site(site: Path) -> bool:
    return (site / "asv.js").is_file() and (site / "asv_ui.js").is_file()


def _write_list(site: Path, names: set[str]) -> None:
    atomic.write(site / _LIST, json.dumps({"version": 1, "files": sorted(names)}, indent=0).encode())


def _files_in(root: Path) -> set[str]:
    """A link to a folder counts as a file, so that nothing is written or removed through it."""
    found: set[str] = set()
    for parent, folders, files in os.walk(root):
        links = [name for name in folders if Path(parent, name).is_symlink()]
        found.update(Path(parent, name).relative_to(root).as_posix() for name in [*files, *links])
        folders[:] = set(folders) - {_OWN, ".git"}
    return found


def _folders_of(names: set[str]) -> set[str]:
    return {str(folder) for name in names for folder in PurePosixPath(name).parents[:-1]}


def _refusal(site: Path, reason: str) -> TrackerError:
    return TrackerError(
        f'cannot publish to {site.resolve()}: it {reason}. Nothing was changed. Set "html_dir" to a folder of its own'
    )
