"""Checks on a config's values, for either library."""

import difflib
import math
from collections.abc import Collection, Mapping
from typing import Any, TypeAlias

import numpy as np

from pixprep._inputs.arguments import Stats, plain, real_number, whole_number
from pixprep._inputs.sizes import LONGEST_SIDE
from pixprep._plans.filters import filter_named

Settings: TypeAlias = Mapping[str, Any]

IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def refuse_unknown(settings: Settings, known: Collection[str], owner: str) -> None:
    """A setting that is None asks for nothing."""
    for name, value in settings.items():
        if name not in known and value is not None:
            near = difflib.get_close_matches(str(name), known, 1, 0.8)
            advice = f"did you mean {near[0]!r}?" if near else f"if it leaves the pixels alone, pass {name}=None"
            raise ValueError(f"{name}={value!r:.80} is not a setting that pixprep knows for {owner}; {advice}")


def flag(settings: Settings, name: str) -> bool:
    """The text "false" would count as true."""
    value = settings.get(name)
    if not (value is None or (isinstance(value, (int, np.bool_)) and value in (0, 1))):
        raise TypeError(f"{name} must be true or false, got {value!r}")
    return bool(value)


def side(value: Any, name: str) -> int:
    """JSON has one kind of number, so 224.0 is 224."""
    whole = int(value) if isinstance(value, float) and value.is_integer() else value
    return whole_number(whole, name, 1, LONGEST_SIDE)


def positive(value: Any, name: str) -> float:
    number = real_number(value, name)
    if not 1e-30 < number < 1e30:
        raise ValueError(f"{name} must be positive and finite, got {value!r}")
    return number


def before_crop(length: int, crop_pct: float) -> int:
    """The length of which the crop keeps that share."""
    return side(math.floor(length / crop_pct), f"{length} / crop_pct")


def stats(value: Any, name: str) -> Stats:
    numbers = plain(value, name)
    numbers = numbers if isinstance(numbers, list) else [numbers]
    if len(numbers) not in (1, 3):
        raise ValueError(f"{name} must hold one number or three, for grey or RGB; got {value!r}")
    return tuple(real_number(number, name) for number in numbers)


def filter_in(settings: Settings, name: str) -> str:
    value = settings.get(name)
    try:
        return filter_named(int(value) if isinstance(value, float) and value.is_integer() else value)
    except ValueError as error:
        raise ValueError(str(error).replace("interpolation", name, 1)) from None
