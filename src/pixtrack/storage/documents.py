"""Reads JSON that a person may have edited. It is checked here, once, so nothing that uses it has to."""

import functools
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

import pydantic

from pixtrack.errors import CorruptFileError

_LONGEST_VALUE = 60

_T = TypeVar("_T")
Keys = Sequence[str | int]


def _regex(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"is not a regular expression ({error})") from None
    return pattern


Regex = Annotated[str, pydantic.AfterValidator(_regex)]


class InvalidKeyError(CorruptFileError):
    """A file is JSON, but one of its values is missing or of the wrong kind."""

    def __init__(self, path: Path, keys: Keys, complaint: str) -> None:
        name = "".join(f"[{key}]" if isinstance(key, int) else f'."{key}"' for key in keys).removeprefix(".")
        super().__init__(f"{name or 'the content'} in {path} {complaint}")


def read(path: Path) -> Any:
    """A missing file raises FileNotFoundError."""
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        raise
    except (OSError, ValueError) as error:
        raise CorruptFileError.at(path, error) from error


def loads(data: bytes, path: Path) -> Any:
    """For a file that is no stored result, and so has to be mended or made again."""
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise CorruptFileError(f"{path} is not valid JSON: {error}") from error


def version(document: Any, path: Path) -> int:
    return parse(_Versioned, document, path).version


def check_version(document: Any, path: Path, newest: int) -> None:
    if (found := version(document, path)) > newest:
        raise CorruptFileError(f"{path} has format {found}, which needs a newer pixtrack")


def parse(kind: type[_T], value: Any, path: Path, within: Keys = ()) -> _T:
    """`value` stands at the keys `within` of the file. Nothing is converted, and unknown keys are ignored."""
    try:
        parsed: _T = _adapter(kind).validate_json(json.dumps(value), strict=True)  # type: ignore[arg-type]
    except pydantic.ValidationError as invalid:
        # Of a union's alternatives, the one that got furthest is the one that was meant.
        keys, error = max(((_keys(value, each), each) for each in invalid.errors()), key=lambda each: len(each[0]))
        raise InvalidKeyError(path, [*within, *keys], _complaint(error)) from None
    return parsed


class _Versioned(pydantic.BaseModel):
    version: int


@functools.cache
def _adapter(kind: Any) -> pydantic.TypeAdapter[Any]:
    return pydantic.TypeAdapter(kind)


def _keys(value: Any, error: Any) -> list[str | int]:
    """pydantic's location of the error, less the names of types that it has put among the keys."""
    keys = []
    for key in error["loc"]:
        if (isinstance(value, dict) and key in value) or (isinstance(value, list) and key in range(len(value))):
            keys.append(key)
            value = value[key]
    return [*keys, error["loc"][-1]] if error["type"] == "missing" else keys


def _complaint(error: Any) -> str:
    if error["type"] == "missing":
        return "is missing"
    got = json.dumps(error["input"], ensure_ascii=False, default=str)
    rule = error["msg"].removeprefix("Value error, ").removeprefix("Input ").removeprefix("String ")
    return f"{rule}, got {got if len(got) <= _LONGEST_VALUE else got[:_LONGEST_VALUE] + '...'}"
