import os
import stat
from pathlib import Path

from pixtrack.storage import atomic


def test_a_link_stays_a_link_and_a_file_keeps_its_permissions(tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.touch(0o600)
    link.symlink_to(file)
    atomic.write(link, b"new")
    assert (link.is_symlink(), file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (True, b"new", 0o600)


def test_a_pipe_is_written_to():
    read_end, write_end = os.pipe()
    with os.fdopen(read_end, "rb") as reader, os.fdopen(write_end, "wb"):
        atomic.write(Path(f"/dev/fd/{write_end}"), b"new")
        assert reader.read(3) == b"new"
