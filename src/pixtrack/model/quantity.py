"""How a value is written, in every report and on the site. site/assets/format.js does the same in the browser."""

import decimal
import math
from typing import NamedTuple


class Scale(NamedTuple):
    name: str
    size: float


SCALES = {
    "seconds": [Scale("s", 1), Scale("ms", 1e-3), Scale("µs", 1e-6), Scale("ns", 1e-9)],
    "bytes": [Scale("GiB", 2**30), Scale("MiB", 2**20), Scale("KiB", 2**10), Scale("B", 1)],
}


def quantity(value: float, unit: str) -> str:
    """A time or a size, in the largest unit of which it rounds to at least 1. Other units are left to a heading."""
    if unit not in SCALES or not math.isfinite(value):
        return number(value)
    scale = next((each for each in SCALES[unit] if abs(value) >= 0.9995 * each.size), SCALES[unit][-1])
    amount = value / scale.size
    return f"{_rounded(amount, '.0f') if scale.name == 'B' else three_figures(amount)} {scale.name}"


def seconds(value: float) -> str:
    return quantity(value, "seconds")


def number(value: float) -> str:
    """A value of any size with no unit: to three figures, or whole from 100 to a million."""
    size = abs(value)
    if not math.isfinite(size):
        return str(value)
    if size >= 999_999.5 or 0 < size < 1e-3:
        return _rounded(value, ".2e")
    return _rounded(value, ",.0f") if size >= 99.95 else f"{float(_rounded(value, '.3g')):g}"


def factor(ratio: float) -> str:
    """Such as the 1.50 of "1.50x slower"."""
    return three_figures(ratio) if ratio < 999.5 else _rounded(ratio, ".2e")


def change(ratio: float) -> str:
    """A percentage, or a factor where that would pass three digits."""
    return f"{factor(ratio)}x" if ratio >= 10.995 else f"{ratio - 1:+z.{1 if abs(ratio - 1) < 0.9995 else 0}%}"


def three_figures(value: float) -> str:
    """For a value from 1 to 1000. Zeros at the end stay, so that a column of them lines up."""
    size = abs(value)
    return _rounded(value, ".0f" if size >= 99.95 else ".1f" if size >= 9.995 else ".2f")


def duration(value: float) -> str:
    """A time to wait."""
    minutes, rest = divmod(math.ceil(value), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def _rounded(value: float, spec: str) -> str:
    """A tie goes away from zero, as in JavaScript. Sizes often tie: 1152 bytes are 1.125 KiB."""
    with decimal.localcontext(rounding=decimal.ROUND_HALF_UP):
        return format(decimal.Decimal(value or 0), spec)
