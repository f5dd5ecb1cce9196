"""Checking a call's arguments costs more than a small image does, so plans are kept.

A plan that is made through `cached` compares by identity, which makes it a cheap key for the next cache.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])


def cached(function: _Function) -> _Function:
    """A cache that steps aside for an unhashable argument, so that any error is the function's own.

    Arguments are given by position.
    """
    cache = functools.lru_cache(maxsize=256, typed=True)(function)

    def call(*arguments: Any) -> Any:
        try:
            return cache(*arguments)
        except TypeError:
            pass
        return function(*arguments)

    return cast(_Function, untraced(call))


def untraced(function: _Function) -> _Function:
    """Tells TensorFlow's AutoGraph that there is nothing to rewrite in this function, or in what it calls."""
    function.__dict__["autograph_info__"] = None
    return function
