"""Holds a trace against what differs. A case is unreached only if nothing there can affect it."""

import ast
import functools
import re
from collections.abc import Iterable
from pathlib import Path

from pixtrack.reach import differences
from pixtrack.reach.differences import Build, Difference, short
from pixtrack.reach.traces import Trace, Traces

# Code with these words can learn of a function or a module that it does not name, or of a file that it never opens.
_FINDS_FUNCTIONS = {"getattr", "hasattr", "globals", "vars", "dir", "__dict__", "getmembers", "eval", "exec"}
_FINDS_FILES = {"stat", "lstat", "getsize"}
_FINDS_MODULES = {"find_spec", "import_module", "__import__", "exists", "isfile", "is_file", *_FINDS_FILES}
_TOP_LEVEL = "<module>"

_Functions = dict[str, set[str]]  # by file


class Reach:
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
        self._lacking = _bare(names for file, names in difference.one_sided.items() if file in loaded)
        self._near = self._near_functions()

    @property
    def keeps_traces(self) -> bool:
        """Whether the trace of an unreached case holds in the other build too.

        What only that build has could draw the case onto another path, with no sign of it in this trace.
        """
        return not (self._difference.everything or self._lacking or self._difference.one_sided_modules)

    def runs(self, parts: Iterable[Trace]) -> set[str]:
        """The changed functions that a case has run, by their dotted names."""
        return {dotted(file, name) for part in parts for file, name in _among(self._difference.functions, part)}

    def reaches(self, parts: Iterable[Trace]) -> bool:
        return any(map(self._reaches, parts))

    def _reaches(self, trace: Trace) -> bool:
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

    def _near_functions(self) -> _Functions:
        """Those that might get to the change on a path that the trace did not take, such as once in many calls.

        They name something that changed, or name a function that does.
        """
        difference = self._difference
        changed = _bare(difference.functions.values()) | set(map(_module, difference.modules))
        direct = self._naming(changed | {Path(file).name.split(".")[0] for file in difference.files})
        # An import or a table at the top level only names a function. It would be traced if it called it.
        near = self._naming(changed | _bare(direct.values()))
        near = {file: (near.get(file, set()) | direct.get(file, set())) - {_TOP_LEVEL} for file in near | direct}
        words = self._lacking | set(map(_module, difference.one_sided_modules))
        words.update(_FINDS_FUNCTIONS if self._lacking else ())
        words.update(_FINDS_MODULES if difference.one_sided_modules else ())
        words.update(_FINDS_FILES if difference.files else ())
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
    return dotted(file, "").split(".")[-2]


def dotted(file: str, name: str) -> str:
    return f"{short(file).removesuffix('.py').removesuffix('/__init__').replace('/', '.')}.{name}"


def _is_library(file: str) -> bool:
    """On Linux, a trace has every one that was loaded."""
    return bool(re.search(r"\.so(\.\d+)*$", file)) and Path("/proc/self/maps").exists()
