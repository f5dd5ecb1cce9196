"""What differs between two installed builds, with their environments, down to single functions."""

import ast
import collections
import contextlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

# A package may load its modules by what its __init__.pyi says, as with lazy_loader.
_INERT = re.compile(r"((?<!__init__)\.pyi|/py\.typed|\.dist-info/(RECORD|INSTALLER|REQUESTED|WHEEL|[\w.]+\.json))$")
_VERSIONED_FOLDER = re.compile(r"-[^/-]+(?=\.dist-info/)")
_HOLDS_VERSION = re.compile(r"(/_*version_*\.py|\.dist-info/METADATA)$")
_SHORTEST_HASH = 7
_FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef
Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class Build:
    """An environment's folder, with no link in its path, and the commit that is installed in it."""

    prefix: Path
    commit: str

    def content(self, file: str) -> bytes:
        """Without the environment's own path, and without the parts of a version that only name the commit."""
        path = self.prefix / file
        data = os.fsencode(path.readlink()) if path.is_symlink() else path.read_bytes()
        data = data.replace(os.fsencode(self.prefix), b"")
        if file.endswith(".dist-info/METADATA"):  # The rest is the README, and what installers need.
            data = b"".join(re.findall(rb"(?m)^Version: .*", data)[:1])
        if _HOLDS_VERSION.search(file):  # The number of commits since a tag names the commit too.
            data = re.sub(rb"\b(dev)\d+\b", rb"\1", data)
        start = self.commit[:_SHORTEST_HASH].encode()
        if start not in data or b"\0" in data:
            return data
        data = re.sub(rb"(?m)^.*\"date\": .*|(dev|post|\+)\d+\b(?=.*%b)" % start, b"", data)
        return re.sub(rb"%b[0-9a-f]*(\.d\d{8})?" % start, b"", data)


@dataclass
class Difference:
    """Files are named from the top of the environment."""

    functions: dict[str, set[str]] = field(default_factory=dict)  # by module: those whose body differs
    one_sided: dict[str, set[str]] = field(default_factory=dict)  # by module: plain functions that one side lacks
    modules: set[str] = field(default_factory=set)  # those with other statements at their top level or in a class
    one_sided_modules: set[str] = field(default_factory=set)
    files: set[str] = field(default_factory=set)  # all that are not Python: data, extensions and other libraries
    texts: set[str] = field(default_factory=set)  # every module whose text differs, if only in a comment
    reinstalled: set[str] = field(default_factory=set)  # the files that the two do not share, such as the project's
    everything: str = ""  # why the change may reach every case

    def __bool__(self) -> bool:
        return any([self.functions, self.modules, self.files, self.everything])


def between(base: Build, head: Build) -> Difference:
    old, new, difference = _files(base.prefix), _files(head.prefix), Difference()
    for key in sorted(old.keys() | new.keys()):
        if key not in old or key not in new:
            difference.reinstalled.add(key)
            if key.endswith(".py") and not _runs_at_start(key):
                difference.modules.add(key)
                difference.one_sided_modules.add(key)
            else:
                difference.everything = f"only one side has {short(key)}"
        elif old[key][1] != new[key][1]:
            difference.reinstalled.add(key)
            contents = base.content(old[key][0]), head.content(new[key][0])
            if contents[0] == contents[1]:
                continue
            if (base.prefix / old[key][0]).is_symlink() or (head.prefix / new[key][0]).is_symlink():
                difference.everything = f"the link {short(key)} differs"  # A trace has only where a link leads.
            else:
                _add(difference, key, *contents)
    return difference


def _add(difference: Difference, file: str, old: bytes, new: bytes) -> None:
    if _runs_at_start(file) or ".dist-info/" in file or file.startswith("conda-meta/"):
        difference.everything = f"{short(file)} differs"
        return
    if not file.endswith(".py"):
        difference.files.add(file)
        return
    difference.texts.add(file)
    trees = parse(old), parse(new)
    if not trees[0] or not trees[1]:
        difference.modules.add(file)
        return
    plain = _plain_functions(trees[0]), _plain_functions(trees[1])
    one_sided = plain[0] ^ plain[1]
    (old_rest, old_bodies), (new_rest, new_bodies) = _outline(trees[0], one_sided), _outline(trees[1], one_sided)
    one_sided_names = old_bodies.keys() ^ new_bodies.keys()
    if old_rest != new_rest or not one_sided <= one_sided_names:
        difference.modules.add(file)
    elif one_sided:
        difference.one_sided[file] = one_sided
    if changed := {name for name in old_bodies | new_bodies if old_bodies.get(name) != new_bodies.get(name)}:
        difference.functions[file] = changed


def short(file: str) -> str:
    return file.rpartition("site-packages/")[2]


def _runs_at_start(file: str) -> bool:
    """Python reads these before any trace begins."""
    name = Path(file).name
    is_hook = name.endswith((".pth", "customize.py")) or name.startswith("__editable__")
    return is_hook or name == "pyvenv.cfg" or (name.startswith("python") and file.startswith("bin/"))


def _files(prefix: Path) -> dict[str, tuple[str, tuple[int, int]]]:
    """Each file's path and identity, by a key that is the same in every build. Hard links have one identity."""
    found = {}
    folders = [""]
    while folders:
        folder = folders.pop()
        with os.scandir(prefix / folder) as entries:
            for entry in entries:
                file = folder + entry.name
                if entry.is_dir(follow_symlinks=False):
                    folders += [f"{file}/"] * (entry.name != "__pycache__")
                elif not _INERT.search(file):
                    status = entry.stat(follow_symlinks=False)
                    found[_VERSIONED_FOLDER.sub("", file)] = file, (status.st_dev, status.st_ino)
    return found


def parse(source: bytes) -> ast.Module | None:
    """Without its docstrings. None if this Python cannot read it."""
    with contextlib.suppress(SyntaxError, ValueError, RecursionError):
        tree = ast.parse(source)
        for node in ast.walk(tree):
            if isinstance(node, (ast.Module, ast.ClassDef, *_FUNCTIONS)) and ast.get_docstring(node) is not None:
                del node.body[0]
        return tree
    return None


def functions_in(node: ast.AST, scope: str = "") -> Iterator[tuple[str, Function]]:
    """With their qualified names. A function inside another counts as part of it."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, _FUNCTIONS):
            yield scope + child.name, child
        elif not isinstance(child, ast.expr):
            yield from functions_in(child, f"{scope}{child.name}." if isinstance(child, ast.ClassDef) else scope)


def _plain_functions(tree: ast.Module) -> set[str]:
    """Those at the top level whose definition calls nothing, and that Python itself does not look for."""

    def is_plain(node: Function) -> bool:
        header = [*ast.walk(node.args), *(ast.walk(node.returns) if node.returns else ())]
        return not (node.decorator_list or node.name.startswith("__") or any(isinstance(n, ast.Call) for n in header))

    return {node.name for node in tree.body if isinstance(node, _FUNCTIONS) and is_plain(node)}


def _outline(tree: ast.Module, without: set[str]) -> tuple[str, dict[str, str]]:
    """All that an import runs, but for the definitions of the functions `without`; and each function's body."""
    bodies: dict[str, str] = collections.defaultdict(str)
    for name, function in list(functions_in(tree)):
        bodies[name] += "".join(map(ast.dump, function.body))
        is_generator = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in ast.walk(function))
        function.body = [ast.Pass()] * is_generator  # A decorator may ask which kind it is.
    tree.body = [node for node in tree.body if not (isinstance(node, _FUNCTIONS) and node.name in without)]
    return ast.dump(tree), dict(bodies)
