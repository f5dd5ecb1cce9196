"""Joins the samples of both profilers into one profile: the seconds of a call, by path of calls. Pure functions.

py-spy divides the main thread's time between Python and the project's native code. perf, which does not stop the
process and knows which frames were inlined, divides the native part between its functions, and adds other threads.
"""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping

from pixtrack.explain.locating import Place
from pixtrack.explain.perf import PERIOD_SECONDS
from pixtrack.explain.samples import Frame, Samples, Stack
from pixtrack.model import explanation

CallPath = tuple[Place, ...]  # the outermost call first
Profile = dict[CallPath, float]
Locate = Callable[[Frame], Place]

OTHER_THREADS, LOOP = Place(explanation.OTHER_THREADS, ""), Place("timing loop", "")

_LOST = Place("[?]", "?")  # an address in no library, where py-spy has failed to unwind a stack
_WAITS = re.compile(
    r"(^|[_.])((timed|clock)?wait|(nano|u)?sleep|futex|e?poll|yield)(_|$)|^(_*p?select|syscall|_worker|blas_thread_server)$"
)
_OPENMP = re.compile(r"lib[gi]?omp")  # Its threads spin between jobs.


def owner(path: CallPath) -> int:
    """The index of the function whose own time this is: the project's innermost, or else the innermost of all."""
    return max((depth for depth, place in enumerate(path) if place.ours), default=len(path) - 1)


def separate_functions(samples: Samples, locate: Locate) -> set[Place]:
    """Those that perf saw as more than inlined code."""
    stacks = itertools.chain(samples.perf_main, samples.perf_others, samples.perf_native)
    return {locate(frame) for frame in {frame for stack in stacks for frame in stack if not frame.inlined}}


def profile(samples: Samples, locate: Locate, separate: Collection[Place], seconds: float) -> Profile:
    """`seconds` is the time of a call.

    An inlined function is part of its caller, unless it is changed or among the `separate` ones. Otherwise a
    kernel's time would scatter over the one-line helpers that it is written in.
    """

    def paths(stacks: Mapping[Stack, int], weight: float) -> Profile:
        found: Profile = defaultdict(float)
        for stack, count in stacks.items():
            kept = (
                place for frame in stack if (place := locate(frame)).changed or not frame.inlined or place in separate
            )
            found[tuple(place for place, _ in itertools.groupby(kept)) or (LOOP,)] += count * weight
        return found

    by_clock, by_cpu = seconds / samples.main.total(), PERIOD_SECONDS / samples.calls
    has_perf = bool(samples.perf_main or samples.perf_others or samples.perf_native)
    on_cpu = _where(_in_native_code, paths(samples.perf_main, by_cpu))
    main = _refined(_mended(paths(samples.main, by_clock), on_cpu), on_cpu)

    others = paths(samples.others, by_clock)
    if has_perf:
        others = _where(lambda path: not _in_native_code(path), others)
        others |= _where(_in_native_code, paths(samples.perf_others, by_cpu))
    threads: Profile = defaultdict(float)
    for path, time in [*others.items(), *paths(samples.perf_native, by_cpu).items()]:
        if not _is_waiting(path):
            threads[OTHER_THREADS, *_from_the_project(path)] += time

    # The wait for the case's own threads would count their work twice, and rank as high as its cause. Not every wait
    # has a name, so native time beyond the CPU time that perf saw is taken for one too.
    waits, native = _where(_is_waiting, main), _where(_in_native_code, main)
    busy, named = sum(threads.values()), sum(waits.values())
    main |= _shortened(waits, busy)
    if has_perf:
        unnamed = sum(native.values()) - sum(on_cpu.values())
        main |= _shortened(native, max(min(busy - named, unnamed), 0))
    return {path: time for path, time in (main | threads).items() if time}


def _shortened(times: Profile, seconds: float) -> Profile:
    total = sum(times.values())
    return {path: time * max(1 - seconds / total, 0) for path, time in times.items() if time}


def _where(holds: Callable[[CallPath], bool], times: Profile) -> Profile:
    return {path: time for path, time in times.items() if holds(path)}


def _is_waiting(path: CallPath) -> bool:
    named = next((place for place in reversed(path) if not place.function.startswith("[")), path[-1])
    return bool(_OPENMP.match(path[-1].file) or (not named.ours and _WAITS.search(named.function)))


def _in_native_code(path: CallPath) -> bool:
    """At work in the project's, and not in Python code that it has called back, which perf sees as the interpreter."""
    place, *callees = path[owner(path) :]
    in_python = any(callee.function == "_PyEval_EvalFrameDefault" for callee in callees)
    return place.ours and place.native and not in_python and not _is_waiting(path)


def _from_the_project(path: CallPath) -> CallPath:
    return path[next((depth for depth, place in enumerate(path) if place.ours), 0) :]


def _mended(spied: Profile, native: Profile) -> Profile:
    """A stack that has lost its native callers takes those that perf saw above the same library.

    That is common in a system call, which is also where a busy machine interrupts a process. Without perf, its time is
    divided as that of the whole native stacks beneath the same Python frames.
    """
    callers = {path[-1].file: _from_the_project(path) for path in sorted(native, key=native.__getitem__)}
    whole = {} if native else _where(lambda path: _LOST not in path and path[-1].native, spied)
    mended: Profile = defaultdict(float)
    for path, time in spied.items():
        shares = {path: 1.0}
        if _LOST in path:
            above = path[: path.index(_LOST)]
            if path[-1].file in callers:
                shares = {(*above, *callers[path[-1].file]): 1.0}
            else:
                shares = {each: its for each, its in whole.items() if each[: len(above)] == above} or shares
        for each, share in shares.items():
            mended[each] += time * share / sum(shares.values())
    return mended


def _refined(spied: Profile, native: Profile) -> Profile:
    """py-spy's time in native code, divided as perf saw it. perf's stacks are short, and have no Python frames, so
    each is put under the callers that py-spy saw for its outermost function."""
    coarse = _where(_in_native_code, spied)
    if not coarse or not native:
        return dict(spied)
    callers: dict[Place, Profile] = defaultdict(lambda: defaultdict(float))
    entries: Profile = defaultdict(float)
    for path, time in coarse.items():
        depths = [depth for depth, place in enumerate(path) if place.ours and place.native]
        entries[path[: depths[0]]] += time
        for depth in depths:
            callers[path[depth]][path[:depth]] += time
    scale = sum(coarse.values()) / sum(native.values())
    refined: Profile = defaultdict(float, _where(lambda path: path not in coarse, spied))
    for path, cpu_time in native.items():
        path = _from_the_project(path)
        above = callers.get(path[0], entries)
        for prefix, time in above.items():
            refined[*prefix, *path] += cpu_time * scale * time / sum(above.values())
    return refined
