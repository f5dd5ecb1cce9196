"""The project's source at the two commits."""

import functools
import os
import re
from collections import defaultdict
from pathlib import Path, PurePosixPath

from pixtrack.explain import definitions
from pixtrack.explain.definitions import Definition
from pixtrack.vcs import git


class Tree:
    """The files of one commit, by their paths in the repository."""

    def __init__(self, repo: Path, commit: str) -> None:
        self.repo, self.commit = repo, commit
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for entry in _fields(repo, "ls-tree", "-r", "-z", "--full-tree", commit):
            description, _, path = entry.partition("\t")
            if " blob " in description:
                self._by_name[PurePosixPath(path).name].append(path)
        self.definitions = functools.cache(self._definitions)

    def _definitions(self, path: str) -> list[Definition]:
        if path not in self._by_name.get(PurePosixPath(path).name, ()):
            return []
        return definitions.definitions(path, self._read(path))

    def _read(self, path: str) -> bytes:
        return git.git_bytes(self.repo, "cat-file", "blob", f"{self.commit}:{path}")

    def built_from(self, file: str) -> str | None:
        """The path that `file` ends with. A build names its sources by wherever it had the checkout."""
        file = f"/{os.path.normpath(file)}"
        return max((p for p in self._by_name.get(Path(file).name, ()) if file.endswith(f"/{p}")), key=len, default=None)

    def installed_as(self, module: str) -> str | None:
        """The path that ends with `module`, a path in site-packages."""
        found = (path for path in self._by_name.get(Path(module).name, ()) if f"/{path}".endswith(f"/{module}"))
        return min(found, key=len, default=None)

    def find_symbol(self, symbol: str) -> tuple[str, Definition] | None:
        """By name, for code that has no line tables, or whose lines are those of generated C. It must be unique."""
        if definitions.is_cython(symbol):
            found = self._cython_functions(symbol)
        else:
            found = self._native_functions(definitions.plain_name(symbol))
        longest = max((len(each.name) for each in found.values() if each), default=0)
        best = [(path, each) for path, each in found.items() if each and len(each.name) == longest]
        return best[0] if len(best) == 1 else None

    def _cython_functions(self, symbol: str) -> dict[str, Definition | None]:
        """The symbol names the module, whose functions may stand in files that it includes."""
        found = {}
        for name, paths in self._by_name.items():
            module = name.removesuffix(".pyx")
            for path in paths if module != name and f"{len(module)}{module}_" in symbol else ():
                included = re.findall(rb"(?m)^include +[\"'](.+?)[\"']", self._read(path))
                for file in path, *(os.path.normpath(Path(path).parent / os.fsdecode(each)) for each in included):
                    found[file] = definitions.by_cython_symbol(self.definitions(file), module, symbol)
        return found

    def _native_functions(self, name: str) -> dict[str, Definition | None]:
        search = "grep", "-l", "-z", "--full-name", "--no-color", "-w", "-F", "-e", name.rpartition("::")[2]
        patterns = [f":(top)*{suffix}" for suffix in definitions.NATIVE_SUFFIXES]
        listed = git.ask(self.repo, *search, self.commit, "--", *patterns) or ""
        paths = [entry.partition(":")[2] for entry in listed.split("\0") if entry]
        return {path: definitions.by_name(self.definitions(path), name) for path in paths}


class Sources:
    def __init__(self, repo: Path, base: str, head: str) -> None:
        self.base, self.head = Tree(repo, base), Tree(repo, head)
        renames = iter(_fields(repo, "diff-tree", "-r", "-z", "-M", "--diff-filter=R", "--name-status", base, head))
        self._new_paths = {old: new for _, old, new in zip(renames, renames, renames, strict=False)}
        self._old_paths = {new: old for old, new in self._new_paths.items()}

    def path_in_head(self, tree: Tree, path: str) -> str:
        return self._new_paths.get(path, path) if tree is self.base else path

    def is_changed(self, path: str, name: str) -> bool:
        """`path` is the head's. A function that only moved, with its file or inside it, is not changed."""
        old, new = self.base.definitions(self._old_paths.get(path, path)), self.head.definitions(path)
        return [each.text for each in old if each.name == name] != [each.text for each in new if each.name == name]


def _fields(repo: Path, *arguments: str) -> list[str]:
    return os.fsdecode(git.git_bytes(repo, *arguments)).split("\0")[:-1]
