"""Where a file comes from: a path, its bytes, or an open file."""

import contextlib
import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeAlias

from pixprep._inputs.arguments import type_name

Source: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes]


class BadFileError(ValueError):
    """The fault is in one file, which the message names, and not in the call's arguments."""


def damaged(name: str, cause: object) -> BadFileError:
    return BadFileError(f"{name} is truncated or damaged: {cause}")


def is_source(value: object) -> bool:
    return isinstance(value, (str, os.PathLike, bytes, bytearray, memoryview)) or hasattr(value, "read")


class OpenFile(NamedTuple):
    stream: IO[bytes]  # seekable
    name: str


def name_of(source: Any) -> str:
    """For messages."""
    if isinstance(source, (str, os.PathLike)):
        return repr(os.fsdecode(source))
    if isinstance(source, (bytes, bytearray, memoryview)):
        return f"the given data ({len(source)} bytes)"
    name = getattr(source, "name", None)
    return repr(name) if isinstance(name, str) else "the open file"


@contextlib.contextmanager
def opened(source: Any) -> Iterator[OpenFile]:
    if isinstance(source, (str, os.PathLike)):
        with Path(os.fsdecode(source)).open("rb") as stream:
            yield OpenFile(stream if stream.seekable() else io.BytesIO(stream.read()), name_of(source))
    elif isinstance(source, (bytes, bytearray, memoryview)):
        yield OpenFile(io.BytesIO(source), name_of(source))
    elif isinstance(source, io.TextIOBase):
        raise TypeError("the file is open as text; open it with mode 'rb'")
    elif hasattr(source, "read"):
        yield OpenFile(source if _can_seek(source) else io.BytesIO(source.read()), name_of(source))
    else:
        raise TypeError(f"source must be a path, bytes or an open file, got {type_name(source)}")


def _can_seek(stream: Any) -> bool:
    try:
        return bool(stream.seekable())
    except AttributeError:  # It has no such method; or, as a member of a streamed tar, one that calls a missing one.
        return False
