"""Where a file comes from, and whose fault it is when it cannot be read."""

import errno
import io
import os
import re
from collections.abc import Mapping
from typing import IO, Any, NamedTuple, Protocol, TypeAlias

from pixprep._inputs.arguments import type_name
from pixprep._inputs.arrays import Array, Tensor
from pixprep._inputs.frameworks import host_array


class ArrowBuffer(Protocol):
    def to_pybytes(self) -> bytes: ...


Encoded: TypeAlias = bytes | bytearray | memoryview | ArrowBuffer
Source: TypeAlias = str | os.PathLike[str] | Encoded | IO[bytes] | Mapping[str, Any]
AnySource: TypeAlias = Source | Array | Tensor  # where an array cannot mean pixels: a file's bytes as 1-D uint8

_LONGEST_NAME = 300
_URL = re.compile(r"data:|[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_PATH_ERRORS = {errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.EACCES, errno.EPERM, errno.ELOOP, errno.ENAMETOOLONG}


class BadFileError(ValueError):
    """The fault is in one file, which the message names, and not in the call's arguments."""


def damaged(name: str, cause: object) -> BadFileError:
    return BadFileError(f"{name} is truncated or damaged: {cause}")


def is_files_fault(error: BaseException) -> bool:
    """Whether one file is to blame, so that the next may well be read.

    A lack of memory or descriptors, a failing disk and a lost connection are the machine's faults, and so
    is an error that one of those led to.
    """
    cause = error.__cause__ or error.__context__
    if isinstance(cause, (MemoryError, OSError)) and not isinstance(error, BadFileError) and not is_files_fault(cause):
        return False
    if not isinstance(error, OSError):
        return isinstance(error, BadFileError)
    if error.errno is not None:
        return error.errno in _PATH_ERRORS
    # Decoders, Pillow's among them, report a bad file as an OSError with no number.
    return not isinstance(error, (ConnectionError, TimeoutError)) and "out of memory" not in str(error)


def is_source(value: Any) -> bool:
    """Whether it stands for a file, and not for pixels."""
    if isinstance(value, (str, bytes, bytearray, memoryview)):
        return True
    if hasattr(value, "dtype"):
        return getattr(value, "ndim", None) == 1 and "uint8" in str(value.dtype)
    return _is_cell(value) or any(hasattr(value, name) for name in ("__fspath__", "read", "to_pybytes", "as_buffer"))


def _is_cell(value: object) -> bool:
    """Whether it is an image of a Hugging Face dataset that was left undecoded."""
    return isinstance(value, Mapping) and len(value) == 2 and "bytes" in value and "path" in value


class OpenFile(NamedTuple):
    stream: IO[bytes]  # seekable
    name: str  # for messages
    is_ours: bool = False  # to close

    def __enter__(self) -> "OpenFile":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self.is_ours:
            self.stream.close()


def name_of(source: Any) -> str:
    """What a message calls the source."""
    if _is_cell(source):
        return name_of(source["path"] or source["bytes"] or b"")
    if isinstance(source, (str, os.PathLike)):
        return repr(_shortened(os.fsdecode(source)))
    if not hasattr(source, "read"):
        return f"the given data ({len(source)} bytes)" if hasattr(source, "__len__") else "the given data"
    name = getattr(source, "name", None)
    return name_of(name) if isinstance(name, str) else "the open file"


def opened(source: Any) -> OpenFile:
    """The source as a seekable stream, for a `with` statement. A caller's own file is left open."""
    if isinstance(source, OpenFile):
        return source
    if isinstance(source, bytes):
        return OpenFile(io.BytesIO(source), f"the given data ({len(source)} bytes)")
    if isinstance(source, (str, os.PathLike)):
        return _opened_path(os.fsdecode(source))
    if _is_cell(source):
        held = source["path"] if source["bytes"] is None else source["bytes"]
        if held is None:
            raise BadFileError("the image's cell has neither bytes nor a path")
        return opened(held)._replace(name=name_of(source))
    if isinstance(source, io.TextIOBase):
        raise TypeError("the file is open as text; open it with mode 'rb'")
    if hasattr(source, "read"):
        return OpenFile(source if _can_seek(source) else io.BytesIO(source.read()), name_of(source))
    if not is_source(source):
        shape = f" of shape {tuple(source.shape)}" if hasattr(source, "shape") else ""
        raise TypeError(
            "source must be a path, an open file, a file's bytes (which may be a 1-D uint8 array) or a dict of "
            f"'bytes' and 'path', got {type_name(source)}{shape}"
        )
    buffer = source.as_buffer() if hasattr(source, "as_buffer") else host_array(source, "source")
    return opened(b"" if buffer is None else memoryview(buffer).tobytes())


def _opened_path(path: str) -> OpenFile:
    try:
        stream = open(path, "rb")  # noqa: PTH123, SIM115
    except OSError as error:
        if error.errno in _PATH_ERRORS and _URL.match(path):
            reason = "pixprep reads no URL; pass the file's bytes in place of"
            raise FileNotFoundError(errno.ENOENT, reason, _shortened(path, 80)) from None
        error.filename = _shortened(path)
        raise
    except ValueError as error:  # a null character
        raise BadFileError(f"{name_of(path)} is no path: {error}") from None
    if stream.seekable():
        return OpenFile(stream, name_of(path), True)
    with stream:
        return OpenFile(io.BytesIO(stream.read()), name_of(path))


def _shortened(text: str, most: int = _LONGEST_NAME) -> str:
    return text if len(text) <= most else f"{text[:40]}...{text[-40:]}"


def _can_seek(stream: Any) -> bool:
    try:
        return bool(stream.seekable())
    except AttributeError:  # It has no such method; or, as a member of a streamed tar, one that calls a missing one.
        return False
