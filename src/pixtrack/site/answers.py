"""What a study's figures say, in sentences. Code stands in backticks."""

import collections
import math
from collections.abc import Iterator, Sequence

from pixtrack.model.quantity import seconds
from pixtrack.model.standings import FLOOR, Entry, Job, Standing
from pixtrack.report.peers import times

_TIE = 1.03
_WORTH_SAYING = 2  # the ratio of a job's longest case to its shortest


def is_tie(one: Entry, other: Entry) -> bool:
    """Within 3%, or so close that the processes did not agree."""
    faster, slower = sorted([one, other], key=lambda entry: entry.ratio)
    return slower.ratio < _TIE * faster.ratio or slower.low <= faster.high


def winner(case: Standing) -> Entry | None:
    """The fastest contender, unless it ties with the next or ran alone."""
    ranked = sorted(_contenders(case), key=lambda entry: entry.ratio)
    return ranked[0] if len(ranked) > 1 and not is_tie(*ranked[:2]) else None


def answer(job: Job) -> list[str]:
    """Which is fastest; each contender against the first; and which case takes longest.

    A study of forms, such as `numpy_whole` and `numpy_channels`, asks about those and not about libraries. It opens
    with each form against the first form of its own library.
    """
    of_forms = any("_" in case.entries[0].contender for case in job.cases if case.entries)
    fastest, compared = list(_fastest(job)), list(_against_the_first(job, of_forms=of_forms))
    return [*(compared + fastest if of_forms else fastest + compared), *_longest(job)]


def _contenders(case: Standing) -> list[Entry]:
    return [entry for entry in case.entries if entry.contender != FLOOR]


def _fastest(job: Job) -> Iterator[str]:
    """With two contenders, the sentence that compares them says as much."""
    contested = [case for case in job.cases if len(_contenders(case)) > 1]
    won = collections.defaultdict(list)
    for case in contested:
        won[f"`{best.contender}` is fastest" if (best := winner(case)) else "the fastest tie"].append(case)
    if any(len(_contenders(case)) > 2 for case in contested):
        parts = [
            claim + _where(cases, contested) for claim, cases in sorted(won.items(), key=lambda each: -len(each[1]))
        ]
        yield _sentence(parts)


def _meetings(case: Standing, *, of_forms: bool) -> Iterator[tuple[float, Entry, Entry]]:
    """Each contender with the one that it is compared with, after its rank: second forms come first."""
    libraries = collections.defaultdict(list)
    for entry in _contenders(case):
        libraries[entry.contender.partition("_")[0] if of_forms else ""].append(entry)
    for first, *others in libraries.values():
        yield from ((rank, entry, first) for rank, entry in enumerate(others))
        if not others and first is not case.entries[0]:
            yield math.inf, first, case.entries[0]


def _against_the_first(job: Job, *, of_forms: bool) -> Iterator[str]:
    met: dict[tuple[str, str], list[tuple[Standing, Entry, Entry]]] = collections.defaultdict(list)
    ranked = [(case, *each) for case in job.cases for each in _meetings(case, of_forms=of_forms)]
    for case, _, entry, other in sorted(ranked, key=lambda each: each[1]):
        met[entry.contender, other.contender].append((case, entry, other))
    for (contender, first), meetings in met.items():
        by_word = collections.defaultdict(list)
        for case, entry, other in meetings:
            ratio = entry.ratio / other.ratio
            word = "level" if is_tie(entry, other) else "faster" if ratio < 1 else "slower"
            by_word[word].append((case, ratio))
        parts = []
        for word, found in sorted(by_word.items(), key=lambda each: ["faster", "slower", "level"].index(each[0])):
            cases, factors = zip(*found, strict=True)
            amount = " to ".join(dict.fromkeys(map(times, (min(factors), max(factors)))))
            among = [case for case, _, _ in meetings] if len(by_word) > 1 else job.cases
            where = _where(cases, among) if len(by_word) > 1 or len(cases) in (1, len(among)) else " wherever both ran"
            parts.append(word + where + ("" if word == "level" else f" ({amount} the time)"))
        yield _sentence([f"against `{first}`, `{contender}` is {parts[0]}", *parts[1:]])


def _longest(job: Job) -> Iterator[str]:
    measured = [case for case in job.cases if case.entries]
    if not measured:
        return
    first = measured[0].entries[0].contender
    timed = sorted(
        ((entry.seconds, case) for case in measured if (entry := case.entry(first))), key=lambda each: each[0]
    )
    (least, quickest), (most, slowest) = timed[0], timed[-1]
    if most >= _WORTH_SAYING * least:
        contrast = f"against {seconds(least)} for `{quickest.case}`"
        yield f"`{first}` takes longest for `{slowest.case}`: {seconds(most)}, {contrast}."


def _where(some: Sequence[Standing], among: Sequence[Standing]) -> str:
    """By the parameters that single these cases out, or else by their number."""
    if len(some) == len(among):
        return "" if len(among) == 1 else " in every case"
    taken = {name: list(dict.fromkeys(case.params[name] for case in some)) for name in some[0].params}
    narrowed = [name for name, values in taken.items() if any(case.params[name] not in values for case in among)]
    for names in *([name] for name in narrowed), narrowed:
        if names and sum(all(case.params[name] in taken[name] for name in names) for case in among) == len(some):
            return " for " + " and ".join(f"{name} {' or '.join(f'`{v}`' for v in taken[name])}" for name in names)
    return f" in {len(some)} of {len(among)} cases"


def _sentence(parts: Sequence[str]) -> str:
    text = "; ".join(parts)
    return f"{text[0].upper()}{text[1:]}."
