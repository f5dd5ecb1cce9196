"""A program written against a release keeps working. released/ holds each release's signatures."""

import inspect
import pkgutil
import typing
from pathlib import Path

import pytest

import pixprep
from pixprep import transforms
from tests.pixprep.support import run_python

RELEASED = Path(__file__).parent / "released"
SIGNATURES = [line for file in RELEASED.glob("*/signatures.txt") for line in file.read_text().splitlines()]
# CHANGELOG.md has the reason for each, and the upgrade step.
NEW_DEFAULTS = {("pixprep.transforms.Augment", "mask_fill"): None, ("pixprep.transforms.Augment", "orient"): None}
PUBLIC = [getattr(module, name) for module in (pixprep, transforms) for name in module.__all__]


@pytest.mark.parametrize("line", SIGNATURES, ids=lambda line: line.partition("(")[0])
def test_a_call_that_worked_still_means_the_same(line):
    name, _, parameters = line.partition("(")
    then = inspect.signature(eval(f"lambda {parameters[:-1].replace(repr(pixprep.VOC), 'VOC')}: 0", vars(pixprep)))
    now = inspect.signature(pkgutil.resolve_name(name)).parameters
    for position, old in enumerate(then.parameters.values()):
        assert now[old.name].kind == old.kind
        assert old.default is old.empty or now[old.name].default == NEW_DEFAULTS.get((name, old.name), old.default)
        assert old.kind == old.KEYWORD_ONLY or list(now)[position] == old.name
    assert all(new.default is not new.empty for name, new in now.items() if name not in then.parameters)


@pytest.mark.parametrize("public", list(filter(callable, PUBLIC)), ids=lambda public: public.__name__)
def test_type_hints_resolve(public):
    functions = (
        [public] if inspect.isfunction(public) else dict(inspect.getmembers(public, inspect.isfunction)).values()
    )
    annotated = [function for function in functions if function.__annotations__]
    assert annotated
    for function in annotated:
        assert typing.get_type_hints(function).keys() == function.__annotations__.keys()


def test_type_hints_need_no_pillow():
    done = run_python(
        "import sys, typing, pixprep; typing.get_type_hints(pixprep.to_tensor); print('PIL' in sys.modules)"
    )
    assert done.stdout == "False\n", done.stderr
