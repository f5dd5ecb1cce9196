"""A program written against a release keeps working. released/ holds each release's signatures and pickles."""

import inspect
import pickle
import pkgutil
import typing
from pathlib import Path

import numpy as np
import pytest

import pixprep
from pixprep import transforms
from tests.pixprep.support import assert_same, run_python

RELEASED = Path(__file__).parent / "released"
SIGNATURES = [line for file in RELEASED.glob("*/signatures.txt") for line in file.read_text().splitlines()]
PUBLIC = [getattr(module, name) for module in (pixprep, transforms) for name in module.__all__]


@pytest.mark.parametrize("line", SIGNATURES, ids=lambda line: line.partition("(")[0])
def test_a_call_that_worked_still_means_the_same(line):
    name, _, parameters = line.partition("(")
    then = inspect.signature(eval(f"lambda {parameters[:-1].replace(repr(pixprep.VOC), 'VOC')}: 0", vars(pixprep)))
    now = inspect.signature(pkgutil.resolve_name(name)).parameters
    for position, old in enumerate(then.parameters.values()):
        assert (now[old.name].kind, now[old.name].default) == (old.kind, old.default)
        assert old.kind == old.KEYWORD_ONLY or list(now)[position] == old.name
    assert all(new.default is not new.empty for name, new in now.items() if name not in then.parameters)


def test_pickles_of_the_first_release_still_work():
    *made, placement = pickle.loads((RELEASED / "0.1.0/objects.pickle").read_bytes())
    image = np.random.default_rng(0).integers(0, 256, (12, 16, 3), np.uint8)
    to_tensor, normalize, resize, resize_to_tensor, letterbox, decode_mask = (transform(image) for transform in made)
    assert_same(to_tensor, pixprep.to_tensor(image, "imagenet"))
    assert_same(normalize, pixprep.normalize(image, mean=0.5, std=0.25))
    assert_same(resize, pixprep.resize(image, 8, "bicubic"))
    assert_same(resize_to_tensor, pixprep.resize_to_tensor(image, 8, crop=6))
    assert letterbox[1] == pixprep.Placement(top=2, left=0, height=12, width=16, scale_y=1, scale_x=1)
    assert_same(decode_mask, pixprep.decode_mask(image, unknown=255))
    assert repr(placement) == "Placement(top=1, left=2, height=3, width=4, scale_y=0.5, scale_x=0.25)"
    assert placement.restore([2, 1, 3, 2]).tolist() == [0, 0, 4, 2]


def test_new_pickles_name_public_modules_only():
    """Or they would stop loading when an internal one moves."""
    objects = [pixprep.letterbox(np.zeros((4, 4), np.uint8), 8)[1], transforms.DecodeMask(pixprep.CITYSCAPES)]
    assert b"pixprep._" not in pickle.dumps(objects, 0)
    assert b"pixprep.transforms._" not in pickle.dumps(objects, 0)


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
