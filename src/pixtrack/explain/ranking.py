"""Compares the profiles of the two sides: the change in each function's own time, and its noise. Pure functions."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from pixtrack.explain.attribution import CallPath, Profile, owner
from pixtrack.explain.locating import Place
from pixtrack.model.explanation import Call, Function

_STANDS_OUT, _CERTAIN, _CLEAR_LEAD = 3.5, 6.0, 3.0  # in standard errors
_LEAST_CHANGE = 0.01  # of the time of a call
_MOST_FUNCTIONS, _MOST_CALLS = 30, 300
_NARROWEST_CALL = 0.002


@dataclass(frozen=True)
class Pair:
    """The profiles of two processes that took turns. Each has so many independent `samples` of its main thread."""

    base: Profile
    head: Profile
    samples: float
    native_samples: int = 0  # by perf


def functions(pairs: Sequence[Pair], base: float, head: float, ratio_error: float) -> list[Function]:
    """The one that gained most first. `base` and `head` are the times of a call, whose ratio has a standard error."""
    return _ranked(pairs, lambda path: path[owner(path)], _callees(*_mean(pairs)), base, head, ratio_error)


def callers(pairs: Sequence[Pair], base: float, head: float, ratio_error: float) -> list[Function]:
    """The changed functions whose unchanged callees in the project stand out, with the time of those callees."""
    callees: dict[Place, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for profile, sign in zip(_mean(pairs), (-1, 1), strict=True):
        for path, time in profile.items():
            if caller := _changed_caller(path):
                callees[caller][path[owner(path)].function] += sign * time
    return [each for each in _ranked(pairs, _changed_caller, callees, base, head, ratio_error) if each.stands_out]


def _changed_caller(path: CallPath) -> Place | None:
    """The innermost, unless the function whose own time this is has changed itself."""
    *above, last = path[: owner(path) + 1]
    return None if last.changed else next((place for place in reversed(above) if place.changed), None)


def _ranked(
    pairs: Sequence[Pair],
    credited: Callable[[CallPath], Place | None],
    callees: Mapping[Place, dict[str, float]],
    base: float,
    head: float,
    ratio_error: float,
) -> list[Function]:
    """`credited` says for which function the time of a path counts."""

    def times(profile: Profile) -> Profile:
        return _summed(((place,), time) for path, time in profile.items() if (place := credited(path)))

    own = [Pair(times(pair.base), times(pair.head), pair.samples) for pair in pairs]
    old, new = _mean(own)
    samples = sum(pair.samples for pair in pairs)
    native_samples = max(sum(pair.native_samples for pair in pairs), samples)
    in_python = sum(time for path, time in _mean(pairs)[1].items() if not path[owner(path)].native) / head
    found = []
    for key in [*new, *old.keys() - new.keys()]:  # The head's, which has the line to look at.
        before, after = old.get(key, 0.0), new.get(key, 0.0)
        (place,) = key
        sampling = (_variance(before, base) + _variance(after, head)) / (native_samples if place.native else samples)
        if place.native:  # perf divides the native time, whose total comes from py-spy.
            sampling += (before**2 + after**2) * in_python / samples
        error = math.sqrt(max(sampling, _scatter(own, key, after - before)) + (ratio_error * min(before, after)) ** 2)
        stands_out = abs(after - before) > max(_STANDS_OUT * error, _LEAST_CHANGE * base)
        callee = _main_callee(callees[place], after - before) if stands_out else None
        found.append(
            Function(place.function, place.file, place.line, before, after, place.changed, error, stands_out, callee)
        )
    largest = sorted(found, key=lambda function: -abs(function.gain))[:_MOST_FUNCTIONS]
    return sorted(largest, key=lambda function: -function.gain)


def is_settled(ranked: Sequence[Function], ratio: float) -> bool:
    """Whether more samples would leave the same function first."""
    first, *others = ranked if ratio >= 1 else reversed(ranked)
    if not first.stands_out or abs(first.gain) < _CERTAIN * first.error:
        return False
    return not others or abs(first.gain - others[0].gain) > _CLEAR_LEAD * math.hypot(first.error, others[0].error)


def calls(pairs: Sequence[Pair]) -> list[Call]:
    """The widest boxes of the flame graph. A caller is at least as wide as its callee, so none loses its parent."""
    old, new = (
        _summed((path[:n], time) for path, time in each.items() for n in range(len(path) + 1)) for each in _mean(pairs)
    )
    widths = {path: max(old.get(path, 0), new.get(path, 0)) for path in old | new}
    widest = sorted(widths, key=lambda path: (-widths[path], len(path)))[:_MOST_CALLS]
    indices = {path: index for index, path in enumerate(widest) if widths[path] >= _NARROWEST_CALL * widths[()]}
    return [Call(None, "one call", "", old[()], new[()])] + [
        Call(indices[path[:-1]], path[-1].function, path[-1].file, old.get(path, 0.0), new.get(path, 0.0))
        for path in indices
        if path
    ]


def _summed(times: Iterable[tuple[CallPath, float]]) -> Profile:
    total: Profile = defaultdict(float)
    for path, time in times:
        total[path] += time
    return dict(total)


def _mean(pairs: Sequence[Pair]) -> tuple[Profile, Profile]:
    samples = sum(pair.samples for pair in pairs)
    base = _summed((path, time * pair.samples / samples) for pair in pairs for path, time in pair.base.items())
    head = _summed((path, time * pair.samples / samples) for pair in pairs for path, time in pair.head.items())
    return base, head


def _variance(own: float, whole: float) -> float:
    """Of one sample. Binomial, but never nil: a function that is seen in every sample, or on many threads, varies."""
    return own * max(whole - own, whole / 20)


def _scatter(pairs: Sequence[Pair], key: CallPath, gain: float) -> float:
    """The variance of the mean gain, by how the pairs differ. It holds the luck of each process's memory layout."""
    if len(pairs) < 2:
        return 0.0
    squares = sum(pair.samples * (pair.head.get(key, 0) - pair.base.get(key, 0) - gain) ** 2 for pair in pairs)
    return squares / (len(pairs) - 1) / sum(pair.samples for pair in pairs)


def _callees(base: Profile, head: Profile) -> dict[Place, dict[str, float]]:
    """The gain of each function outside the project, by the function that calls it."""
    gains: dict[Place, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for profile, sign in (base, -1), (head, 1):
        for path, time in profile.items():
            place, *outside = path[owner(path) :]
            if outside:
                gains[place][_telling(outside).function] += sign * time
    return gains


def _telling(outside: Sequence[Place]) -> Place:
    """The Python function that the project called; or the last in the native library that it called, since the
    first there only dispatches."""
    if not outside[0].native:
        return outside[0]
    named = [place for place in outside if place.file == outside[0].file and not place.function.startswith("[")]
    return named[-1] if named else outside[0]


def _main_callee(gains: dict[str, float], gain: float) -> str | None:
    """One that makes up most of the change."""
    name = max(gains, key=lambda name: gains[name] / gain, default=None)
    return name if name and gains[name] / gain > 0.5 else None
