"""Holds each case's traces against what differs. A case is unreached only if nothing there can affect it."""

import ast
import concurrent.futures
import functools
import math
import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pixtrack.model.case import Case
from pixtrack.model.side import Side
from pixtrack.paired.engine import OnPair, Visit
from pixtrack.paired.trial import Trial
from pixtrack.reach import differences, traces
from pixtrack.reach.differences import Build, Difference, short
from pixtrack.reach.traces import Trace, Traces

# Code with these words can find a function or module that it does not name, or the size of a file that it never opens.
_REFLECTION = {"getattr", "hasattr", "globals", "vars", "dir", "__dict__", "getmembers", "eval", "exec", "find_spec"}
_FILE_STATUS = {"stat", "lstat", "getsize"}
_TOP_LEVEL = "<module>"
_MOST_DONORS = 3  # builds whose traces may serve another

_Functions = dict[str, set[str]]  # by file


@dataclass(frozen=True)
class Selection:
    """`unreached` says of each such case why. The other two hold changed functions, by their dotted names."""

    unreached: dict[Case, str] = field(default_factory=dict)
    runs: dict[Case, list[str]] = field(default_factory=dict)
    never_run: list[str] = field(default_factory=list)


def select(base: Side, head: Side, cases: Sequence[Case], on_pair: OnPair, seconds: float = math.inf) -> Selection:
    """Tracing ends after `seconds`. A case that it has not got to is measured."""
    old, new = traces.build_of(base), traces.build_of(head)
    if not old or not new:
        return Selection()
    difference = differences.between(old, new)
    if not difference:
        return Selection(dict.fromkeys(cases, "the two builds do not differ"))
    if difference.everything:
        return Selection()
    sides = _traces_of([(base, old), (head, new)], cases, on_pair, time.monotonic() + seconds)
    reaches = [_Reach(difference, build, each) for build, each in zip((old, new), sides, strict=True)]
    unreached, runs = {}, {}
    for case in cases:
        if all(case.id in each for each in sides):
            parts = [(reach, part) for reach, each in zip(reaches, sides, strict=True) for part in each[case.id]]
            runs[case] = sorted({name for reach, part in parts for name in reach.runs(part)})
            if not any(reach.reaches(part) for reach, part in parts):
                unreached[case] = "it runs and reads nothing that differs"
    changed = {_dotted(file, name) for file, names in difference.functions.items() for name in names}
    return Selection(unreached, runs, sorted(changed.difference(*runs.values())) if len(runs) == len(cases) else [])


def _traces_of(
    sides: list[tuple[Side, Build]], cases: Sequence[Case], on_pair: OnPair, deadline: float
) -> list[Traces]:
    """Both sides trace at once, each what no earlier trace covers."""
    found = [_recall(side, build, cases) for side, build in sides]
    due = [[case for case in cases if case.id not in each] for each in found]
    takers = [traces.take(side, build, each) for (side, build), each in zip(sides, due, strict=True)]
    count = max(map(len, due))
    with concurrent.futures.ThreadPoolExecutor(len(sides)) as pool:
        for number in range(count):
            if time.monotonic() > deadline:
                break
            on_pair(Visit(Trial(max(due, key=len)[number]), number + 1, count, None, is_trace=True))
            for each, taken in zip(found, pool.map(lambda taker: next(taker, None), takers), strict=True):
                each.update({taken[0].id: taken[1]} if taken else {})
    for (side, build), each, taker in zip(sides, found, takers, strict=True):
        taker.close()
        traces.keep(side, build, each)
    return found


def _recall(side: Side, build: Build, cases: Sequence[Case]) -> Traces:
    """A trace from another build holds here too, if the case reaches nothing in which the two differ."""
    found: Traces = {}
    for _, (donor, kept) in zip(range(_MOST_DONORS), traces.kept(side, build), strict=False):
        if donor == build:
            found = {case: parts for case, parts in kept.items() if not any(part.doubt for part in parts)}
        elif any(case.id in kept and case.id not in found for case in cases):
            difference = differences.between(donor, build)
            # What only this build has could draw a case onto another path, with no sign of that in the old trace.
            if not (difference.everything or difference.one_sided or difference.one_sided_modules):
                reach = _Reach(difference, donor, kept)
                found = {case: parts for case, parts in kept.items() if not any(map(reach.reaches, parts))} | found
    return found


class _Reach:
    """A difference, as it bears on the traces of one build."""

    def __init__(self, difference: Difference, build: Build, found: Traces) -> None:
        self._difference, self._build = difference, build
        self._changed_files = difference.files | difference.texts | difference.modules
        self._changed_files |= {str(Path(file).parent) for file in difference.one_sided_modules}
        self._verdicts: dict[int, bool] = {}
        loaded = {file for parts in found.values() for part in parts for file in part.ran}
        suite = {file for file in loaded if file.startswith("/") and "-packages/" not in file}
        # Other code than the project's and the suite's does not know their names.
        self._own = [file for file in suite | (loaded & difference.reinstalled) if file.endswith(".py")]
        self._near = self._near_functions(loaded)

    def runs(self, trace: Trace) -> list[str]:
        return [_dotted(file, name) for file, name in _among(self._difference.functions, trace)]

    def reaches(self, trace: Trace) -> bool:
        if id(trace) not in self._verdicts:
            difference = self._difference
            self._verdicts[id(trace)] = bool(
                trace.doubt
                or any(_among(difference.functions, trace))
                or any(_among(self._near, trace))
                or any(file in trace.ran for file in difference.modules | difference.files)
                or not self._changed_files.isdisjoint(trace.read)
                or (trace.is_native and any(not _is_library(file) for file in difference.files))
            )
        return self._verdicts[id(trace)]

    def _near_functions(self, loaded: set[str]) -> _Functions:
        """Those that might get to the change on a path that the trace did not take, such as once in many calls.

        They name something that changed, or name a function that does.
        """
        difference = self._difference
        changed = _bare(difference.functions.values()) | {_module(file) for file in difference.modules - loaded}
        direct = self._naming(changed | {Path(file).name.split(".")[0] for file in difference.files - loaded})
        # An import or a table at the top level only names a function. It would be traced if it called it.
        near = self._naming(changed | _bare(direct.values()))
        near = {file: (near.get(file, set()) | direct.get(file, set())) - {_TOP_LEVEL} for file in near | direct}
        lacking = _bare(difference.one_sided.values()) | set(map(_module, difference.one_sided_modules))
        words = (lacking and lacking | _REFLECTION) | (_FILE_STATUS if difference.files else set())
        for file, names in self._naming(words).items():
            near.setdefault(file, set()).update(names)
        return near

    def _naming(self, words: set[str]) -> _Functions:
        found = {}
        for file in self._own if words else ():
            path = self._build.prefix / file
            source = path.read_bytes() if path.is_file() else b""
            if not words.isdisjoint(_words(source.decode(errors="replace"))):
                found[file] = {name for name, its in _words_by_function(source).items() if not words.isdisjoint(its)}
        return found


def _among(functions: _Functions, trace: Trace) -> Iterable[tuple[str, str]]:
    """Those that it ran. Before Python 3.11, a trace has a method's name without its class."""
    for file, names in functions.items():
        if ran := trace.ran.get(file):
            yield from ((file, name) for name in names if name in ran or name.rpartition(".")[2] in ran)


@functools.lru_cache(maxsize=256)
def _words_by_function(source: bytes) -> dict[str, set[str]]:
    """The names and the words of the strings in each. A name that the module imports under another counts as both."""
    tree = differences.parse(source)
    if not tree:
        return {}
    aliases = {node.asname: node.name for node in ast.walk(tree) if isinstance(node, ast.alias) and node.asname}
    found: dict[str, set[str]] = {}
    for name, function in list(differences.functions_in(tree)):
        found.setdefault(name, set()).update(*map(_words_in, function.body))
        function.body = []
    found[_TOP_LEVEL] = _words_in(tree)
    return {name: words.union(*(_words(aliases[w]) for w in words & aliases.keys())) for name, words in found.items()}


def _words_in(tree: ast.AST) -> set[str]:
    texts = (getattr(node, key, None) for node in ast.walk(tree) for key in ("id", "attr", "module", "value"))
    imported = (node.name for node in ast.walk(tree) if isinstance(node, ast.alias))
    return _words(" ".join([*(text for text in texts if isinstance(text, str)), *imported]))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _bare(groups: Iterable[set[str]]) -> set[str]:
    """The words by which code would call these functions. For a special method that is its class."""
    paths = (name.split(".") for names in groups for name in names if name != _TOP_LEVEL)
    return {path[-2] if path[-1].startswith("__") and len(path) > 1 else path[-1] for path in paths}


def _module(file: str) -> str:
    return _dotted(file, "").split(".")[-2]


def _dotted(file: str, name: str) -> str:
    return f"{short(file).removesuffix('.py').removesuffix('/__init__').replace('/', '.')}.{name}"


def _is_library(file: str) -> bool:
    """On Linux, a trace has every one that was loaded."""
    return bool(re.search(r"\.so(\.\d+)*$", file)) and Path("/proc/self/maps").exists()
