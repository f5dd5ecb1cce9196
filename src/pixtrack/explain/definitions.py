"""Finds the functions that a source file defines, and the one that a symbol stands for. Pure functions."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import lizard

NATIVE_SUFFIXES = ".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".rs", ".f90"
_CYTHON_SUFFIXES = ".pyx", ".pxi"

_CYTHON_SYMBOL = re.compile(r"__pyx_(pf|pw|f|gb)_\d")
_CYTHON_BLOCK = re.compile(r"(\s*)(?:(?:cdef\s+)?class\s+(\w+)|(?:async\s+)?c?p?def\s[^=]*?(\w+)\s*\()")


class Definition(NamedTuple):
    name: str  # with its classes and namespaces
    first: int
    last: int
    text: str


def definitions(path: str, source: bytes) -> list[Definition]:
    """A function comes before those inside it."""
    lines = [line.decode(errors="replace") for line in source.splitlines()]
    if path.endswith(".py"):
        spans = _python(source)
    else:
        spans = _cython(lines) if path.endswith(_CYTHON_SUFFIXES) else _braced(path, lines)
    return [Definition(name, first, last, "\n".join(lines[first - 1 : last])) for name, first, last in spans]


def _python(source: bytes) -> Iterable[tuple[str, int, int]]:
    def within(node: ast.AST, scope: str) -> Iterator[tuple[str, int, int]]:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
                yield scope + child.name, child.lineno, child.end_lineno or child.lineno
            if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                yield from within(child, f"{scope}{child.name}.")
            elif not isinstance(child, ast.expr):
                yield from within(child, scope)

    try:
        with warnings.catch_warnings(action="ignore"):
            return within(ast.parse(source), "")
    except (SyntaxError, ValueError, RecursionError):  # The project's Python may be newer than ours.
        return []


def _cython(lines: Sequence[str]) -> Iterator[tuple[str, int, int]]:
    """A block ends before the next code that is indented no deeper, unless that closes the block's parameters."""
    classes: list[tuple[str, int]] = []
    for first, line in enumerate(lines, 1):
        if block := _CYTHON_BLOCK.match(line):
            ends = re.compile(rf"\s{{0,{len(block[1])}}}[^\s#)]").match
            last = next((number for number in range(first, len(lines)) if ends(lines[number])), len(lines))
            while not lines[last - 1].strip():
                last -= 1
            if block[2]:
                classes.append((block[2], last))
            else:
                yield ".".join([*(name for name, end in classes if end >= first), block[3]]), first, last


def _braced(path: str, lines: Sequence[str]) -> Iterable[tuple[str, int, int]]:
    """Outside a function, lizard takes any `<` for the start of a template, and skips all up to some later `>`."""
    source = re.sub(r"<<|<=|(?<=\s)<(?=\s)", "-", re.sub(r"\btemplate\s*<", "template<", "\n".join(lines)))
    found = lizard.analyze_file.analyze_source_code(path, source).function_list
    return sorted(((plain_name(each.name), each.start_line, each.end_line) for each in found), key=lambda span: span[1])


def plain_name(symbol: str) -> str:
    """Without types, the compiler's suffixes, or the lambda inside it. All instances of a template share it."""
    name = re.sub(r"operator\s*(\(\s*\)|\[\s*\]|[^\w\s(]+)", "operator", symbol.replace("(anonymous namespace)", ""))
    while (shorter := re.sub(r"<[^<>]*>|\([^()]*\)|\[[^\[\]]*\]", "", name)) != name:
        name = shorter
    name = re.sub(r" const\b|(::)?\{+(lambda|closure).*|::\$_\d.*|::h[0-9a-f]{16}$|[.@].*", "", name)
    return "::".join(filter(None, name.strip().rpartition(" ")[2].split("::"))) or symbol


def at_line(found: Sequence[Definition], line: int, name: str) -> Definition | None:
    """The innermost. The line of a nested `def` also belongs to the function around it, so the name decides."""
    around = [each for each in found if each.first <= line <= each.last]
    named = [each for each in around if each.name.rpartition(".")[2] == name.rpartition(".")[2]]
    return (named or around)[-1] if around else None


def by_name(found: Sequence[Definition], name: str) -> Definition | None:
    """The source may leave out namespaces that it is `using`."""
    matching = (each for each in found if f"::{name}".endswith(f"::{each.name}"))
    return max(matching, key=lambda each: len(each.name), default=None)


def is_cython(symbol: str) -> bool:
    return bool(_CYTHON_SYMBOL.search(symbol))


def by_cython_symbol(found: Sequence[Definition], module: str, symbol: str) -> Definition | None:
    """Cython spells each scope as its length and its name. The function follows, perhaps after a serial number."""

    def matches(definition: Definition) -> bool:
        *classes, function = definition.name.split(".")
        scopes = "".join(f"{len(scope)}{re.escape(scope)}_" for scope in (module, *classes))
        return bool(re.search(rf"_{scopes}\d*{function}(\W|$)", symbol))

    return next(filter(matches, found), None)
