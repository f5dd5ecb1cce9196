"""Times and sizes in the unit that suits them."""

import math

SCALES: dict[str, list[tuple[str, float]]] = {
    "seconds": [("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)],
    "bytes": [("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10), ("B", 1)],
}


def scaled(value: float, unit: str) -> tuple[float, str]:
    """In the largest unit of which it rounds to at least 1."""
    name, size = next((each for each in SCALES[unit] if abs(value) >= 0.9995 * each[1]), SCALES[unit][-1])
    return value / size, name


def three_figures(value: float) -> str:
    size = abs(value)
    return f"{value:.{0 if size >= 99.95 else 1 if size >= 9.995 else 2}f}"


def quantity(value: float, unit: str) -> str:
    """A benchmark's value, with its unit if that is a time or a size."""
    if unit not in SCALES or not math.isfinite(value):
        return f"{value:.4g}"
    amount, name = scaled(value, unit)
    return f"{round(amount) if name == 'B' else three_figures(amount)} {name}"


def seconds(value: float) -> str:
    return quantity(value, "seconds")


def duration(value: float) -> str:
    """A time to wait."""
    minutes, rest = divmod(math.ceil(value), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"
