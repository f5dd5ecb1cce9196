"""Names the folders of a cache, and bounds their number."""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Iterable
from pathlib import Path


def fingerprint(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()[:12]


def keep_newest(folders: Iterable[Path], count: int, just_used: Path) -> None:
    """Removes all but the `count` that were used last."""
    os.utime(just_used, ns=(time.time_ns(),) * 2)  # The file system's own clock is coarser.
    for folder in sorted(folders, key=lambda each: each.stat().st_mtime_ns)[:-count]:
        shutil.rmtree(folder)
