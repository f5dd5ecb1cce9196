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
# A dot marks a word of the code itself, and not of a string.
_FINDS_FUNCTIONS = {".getattr", ".hasattr", ".globals", ".vars", ".dir", ".__dict__", ".getmembers", ".eval", ".exec"}
_FINDS_FILES = {".stat", ".lstat", ".getsize"}
_IMPORTS = {".import_module", ".__import__"}
_FINDS_MODULES = {".find_spec", ".exists", ".isfile", ".is_file", *_IMPORTS, *_FINDS_FILES}
_TOP_LEVEL = "<module>"

_Functions = dict[str, set[str]]  # by file


class Reach:
    """A difference, as it bears on the traces of one build."""

    def __init__(self, difference: Difference, build: Build, found: Traces) -> None:
        self._difference, self._build = difference, build
        self._changed_files = difference.files | difference.texts | difference.modules
        self._changed_files |= {str(Path(file).parent) for file in difference.one_sided_modules}
        self._verdicts: dict[int, bool] = {}
        parts = {id(part): part for each in found.values() for part in each}.values()
        loaded, read = {file for part in parts for file in part.ran}, {file for part in parts for file in part.read}
        suite = {file for file in loaded if file.startswith("/") and "-packages/" not in file}
        # Other code than the project's and the suite's does not know their names.
        self._own = [file for file in suite | (loaded & difference.reinstalled) if file.endswith(".py")]
        self._one_sided = {file: names for file, names in difference.one_sided.items() if file in loaded}
        self._apart = self._files_apart(loaded | read, suite)
        self._data = {file for file in difference.files - self._apart if not _is_library(file)}
        self._near = self._near_functions()

    @property
    def keeps_traces(self) -> bool:
        """Whether the trace of an unreached case holds in the other build too.

        What only that build has could draw the case onto another path, with no sign of it in this trace.
        """
        return not (self._difference.everything or self._one_sided or self._difference.one_sided_modules)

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
                or (trace.is_native and self._data)
            )
        return self._verdicts[id(trace)]

    def _files_apart(self, used: set[str], suite: set[str]) -> set[str]:
        """The changed files that no case uses, and that nothing which they use leads to, as with a package's tests.

        Code leads to a module if it has each word of its path. A data file goes with the code of its package.
        """
        difference = self._difference
        unused = {*difference.functions, *difference.modules, *difference.files} - used
        if not unused:
            return set()
        entered = used | {str(folder) for file in used for folder in Path(file).parents}

        def words_to(file: str) -> set[str]:
            steps = [Path(file), *Path(file).parents]
            return {w for step in steps if str(step) not in entered for w in _words(step.name.split(".")[0])}

        modules = {file for file in difference.reinstalled if _is_code(file)}
        needs = {file: words_to(file) - {"__init__"} for file in (modules - used) | unused}
        known: set[str] = set()
        due = suite | (used & difference.reinstalled)
        while due:
            known.update(*(_words(self._source(file).decode(errors="replace")) for file in due))
            due = {file for file, words in needs.items() if words <= known}
            needs = {file: words for file, words in needs.items() if file not in due}
        packages = {str(Path(file).parent) for file in modules if Path(file).stem != "__init__"}

        def is_others(file: str) -> bool:
            folders = list(map(str, Path(file).parents))[: short(file).count("/")]
            package = next((folder for folder in folders if folder in packages), None)
            return used.isdisjoint(folders) and (_is_code(file) or (package is not None and package not in entered))

        return set(filter(is_others, unused & needs.keys()))

    def _near_functions(self) -> _Functions:
        """Those that might get to the change on a path that the trace did not take, such as once in many calls.

        They name something that changed, or name a function that does.
        """
        difference = self._difference
        changed = _bare(names for file, names in difference.functions.items() if file not in self._apart)
        changed |= set(map(_module, difference.modules - self._apart))
        changed |= _IMPORTS if any(map(_is_code, self._apart)) else set()
        direct = self._naming(changed | {Path(file).name.split(".")[0] for file in difference.files - self._apart})
        # An import or a table at the top level only names a function. It would be traced if it called it.
        near = self._naming(changed | _bare(direct.values()))
        near = {file: (near.get(file, set()) | direct.get(file, set())) - {_TOP_LEVEL} for file in near | direct}
        words = _bare(self._one_sided.values()) | set(map(_module, difference.one_sided_modules))
        words.update(_FINDS_MODULES if difference.one_sided_modules else ())
        words.update(_FINDS_FILES if difference.files - self._apart else ())
        finders = self._naming(_FINDS_FUNCTIONS, {file for each in self._one_sided for file in self._holders(each)})
        for file, names in [*self._naming(words).items(), *finders.items()]:
            near.setdefault(file, set()).update(names)
        return near

    def _holders(self, module: str) -> Iterable[str]:
        """The files that could look into a module, for the functions that one side lacks."""
        source = self._source(module)
        is_exported = b"__all__" not in source and any(not name.startswith("_") for name in self._one_sided[module])
        if is_exported or b"__name__" in source:  # `import *` takes them along, or the module may hand itself on.
            return self._own
        name = re.compile(rb"\b%b\b" % re.escape(_module(module).encode()))
        return [module, *(file for file in self._own if name.search(self._source(file)))]

    def _naming(self, words: set[str], among: Iterable[str] | None = None) -> _Functions:
        found, plain = {}, {word.lstrip(".") for word in words}
        for file in (self._own if among is None else among) if words else ():
            source = self._source(file)
            if not plain.isdisjoint(_words(source.decode(errors="replace"))):
                found[file] = {name for name, its in _words_by_function(source).items() if not words.isdisjoint(its)}
        return found

    def _source(self, file: str) -> bytes:
        path = self._build.prefix / file
        return path.read_bytes() if path.is_file() else b""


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
    return {name: words.union(*(_names(aliases[w]) for w in words & aliases.keys())) for name, words in found.items()}


def _words_in(tree: ast.AST) -> set[str]:
    spelled_out = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call) and _has_plain_attribute(node)}
    nodes = [node for node in ast.walk(tree) if node not in spelled_out]
    names = [name for node in nodes for key in ("id", "attr", "module") if (name := getattr(node, key, None))]
    names += [node.name for node in nodes if isinstance(node, ast.alias)]
    texts = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    return _names(" ".join(names)) | _words(" ".join(texts))


def _has_plain_attribute(call: ast.Call) -> bool:
    """`getattr(thing, "name")` finds no more than `thing.name` does."""
    is_lookup = getattr(call.func, "id", None) in ("getattr", "hasattr")
    return is_lookup and len(call.args) > 1 and isinstance(call.args[1], ast.Constant)


def _names(text: str) -> set[str]:
    return {mark + word for word in _words(text) for mark in ("", ".")}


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


def _is_code(file: str) -> bool:
    return file.endswith((".py", ".pyi"))


def _is_library(file: str) -> bool:
    """On Linux, a trace has every one that was loaded."""
    return bool(re.search(r"\.so(\.\d+)*$", file)) and Path("/proc/self/maps").exists()
