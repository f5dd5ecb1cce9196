"""Sorts a pipeline's steps: those that run on stand-ins, and those that have to be given real images."""

import contextlib
import copy
import inspect
import sys
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import torch
from PIL import Image
from torch.utils._pytree import tree_flatten, tree_unflatten

from pixprep._io.sources import is_source
from pixprep._recipes import generators, tensors
from pixprep._recipes.images import StandIn
from pixprep._recipes.substitutes import rebinder, rebinder_of_conversions

# What a step is given: PIL images, tensors of bytes, floats that are still to be made of bytes, or real floats.
Kind: TypeAlias = Literal["images", "bytes", "pending floats", "floats"]

# The classes that are known, by name, in torchvision v1 and v2 and in timm.
_CONTAINERS = {"Compose", "RandomApply", "RandomChoice", "RandomOrder"}
_CONVERSIONS: dict[str, Kind] = {
    **dict.fromkeys(["ToTensor", "MaybeToTensor", "ToDtype", "ConvertImageDtype"], "pending floats"),
    **dict.fromkeys(["PILToTensor", "MaybePILToTensor", "ToImage"], "bytes"),
    "Normalize": "floats",
}
_WARPS = {"RandomRotation", "RandomAffine"}
_POLICIES = {"AutoAugment", "RandAugment", "TrivialAugmentWide", "AugMixAugment", "AugmentOp"}
_ON_BYTES = {
    *("Resize", "RandomResize", "RandomShortestSize", "ScaleJitter", "ResizeKeepRatio"),
    *("RandomResizedCrop", "RandomResizedCropAndInterpolation", "CenterCrop", "RandomCrop", "RandomIoUCrop"),
    *("Pad", "RandomZoomOut", "CenterCropOrPad", "RandomCropOrPad", "TrimBorder"),
    *("RandomHorizontalFlip", "RandomVerticalFlip", "ColorJitter", "RandomPhotometricDistort"),
    *("Grayscale", "RandomGrayscale", "RGB", "GaussianBlur", "RandomAdjustSharpness"),
    *("RandomInvert", "RandomPosterize", "RandomSolarize", "RandomAutocontrast", "RandomEqualize"),
    *_WARPS,
    *_POLICIES,
}


def made_real(sample: Any) -> Any:
    """The sample with real images and tensors for its stand-ins."""
    if isinstance(sample, torch.Tensor):
        return tensors.made_real(sample)
    if isinstance(sample, Image.Image):
        return sample.become_real() if type(sample) is StandIn else sample
    leaves, structure = tree_flatten(sample)
    real = [made_real(leaf) if isinstance(leaf, (torch.Tensor, Image.Image)) else leaf for leaf in leaves]
    return sample if all(a is b for a, b in zip(leaves, real, strict=True)) else tree_unflatten(real, structure)


def _with_real_tensors(inputs: tuple[Any, ...]) -> Any:
    return inputs if len(inputs) == 1 and isinstance(inputs[0], Image.Image) else map(made_real, inputs)


@dataclass(frozen=True)
class Unopened:
    """A file on its way to a first step that may want to read it by itself."""

    source: Any


class Step:
    """One that runs as it is, on real images. The subclasses do better."""

    def __init__(self, original: Any, reason: str = "pixprep has no kernels for it") -> None:
        self.original, self._reason, self._reads_files = original, reason, False
        self.name = getattr(original, "__name__", type(original).__name__)

    def __call__(self, *inputs: Any) -> Any:
        if type(inputs[0]) is Unopened:
            return self._on_file(inputs[0].source, inputs[1:])
        return self._run(inputs)

    def _run(self, inputs: tuple[Any, ...]) -> Any:
        return generators.run_unknown(self.original, tuple(map(made_real, inputs)))

    def _on_file(self, source: Any, others: tuple[Any, ...]) -> Any:
        """A first step that fails on the decoded image may be the pipeline's own way to read files."""
        if self._reads_files:
            return self._run((source, *others))
        try:
            return self._run((StandIn.for_file(source), *others))
        except Exception:
            with contextlib.suppress(Exception):
                result = self._run((source, *others))
                if not any(leaf is source for leaf in tree_flatten(result)[0]):
                    self._reads_files = True
                    return result
            raise

    def given_file(self, source: Any) -> Any:
        """What a pipeline that starts with this step makes of a file."""
        return Unopened(source)

    def lines(self, kind: Kind, depth: int) -> Iterator[tuple[str, str]]:
        """The name of this step and of each within it, with who runs it."""
        yield "  " * depth + self.name, self.verdict(kind)

    def verdict(self, kind: Kind) -> str:
        return f"as it is: {self._reason}"

    def gives(self, kind: Kind) -> Kind:
        return "images" if self.name == "ToPILImage" else "floats" if kind == "pending floats" else kind


class _Known(Step):
    """It runs on stand-ins."""

    def __init__(self, original: Any) -> None:
        super().__init__(original)
        self._is_v2 = ".v2." in type(original).__module__
        self._takes_tensors = self._is_v2 or self.name in ("Normalize", "ConvertImageDtype")
        # timm keeps a policy's operations in these.
        inner = {name: _policy(getattr(original, name)) for name in ("ops", "policy") if name in vars(original)}
        self._call = (rebinder_of_conversions if self.name in _CONVERSIONS else rebinder).twin(original, **inner)

    def __call__(self, *inputs: Any) -> Any:
        return self._call(*(inputs if self._takes_tensors else _with_real_tensors(inputs)))

    def given_file(self, source: Any) -> Any:
        return StandIn.for_file(source)

    def verdict(self, kind: Kind) -> str:
        if self.name in _CONVERSIONS:
            if kind == "floats":
                return "as it is: another step has made the floats"
            return (
                "as it is: pixprep makes float32 here"
                if self.gives(kind) == "floats" != _CONVERSIONS[self.name]
                else "pixprep"
            )
        if kind != "images" and (kind != "bytes" or not self._is_v2 or self.name in _WARPS):
            given = "a tensor" if kind == "bytes" else "floats"
            return f"as it is: it is given {given}. Before the conversion to a tensor, pixprep would run it"
        if getattr(self.original, "padding_mode", "constant") != "constant":
            return "pixprep, but the library pads in this mode"
        is_partly = kind == "bytes" and self.name in _POLICIES
        return "pixprep, but on a tensor torchvision rotates, shears and shifts" if is_partly else "pixprep"

    def gives(self, kind: Kind) -> Kind:
        dtype = getattr(self.original, "dtype", None)
        if isinstance(dtype, torch.dtype) and dtype != torch.float32:
            return "bytes" if dtype == torch.uint8 else "floats"
        if self.name not in _CONVERSIONS or kind == "floats":
            return super().gives(kind)
        return _CONVERSIONS[self.name]


def _policy(operations: Any) -> Any:
    if isinstance(operations, list):
        return list(map(_policy, operations))
    return step_for(operations) if callable(operations) else operations


class _Erasing(_Known):
    """A tensor that we have just made need not be copied first."""

    def __init__(self, original: Any) -> None:
        super().__init__(original)
        self._in_place = self._call
        if hasattr(original, "inplace"):  # torchvision's, whose use of super() would lead out of a twin's copied code
            self._call, self._in_place = original, copy.copy(original)
            vars(self._in_place).update(inplace=True)

    def __call__(self, *inputs: Any) -> Any:
        is_ours = len(inputs) == 1 and tensors.pending_in(inputs[0])
        return (self._in_place if is_ours else self._call)(*map(made_real, inputs))

    def verdict(self, kind: Kind) -> str:
        return "pixprep: the library's patch goes straight into the result"


class _Container(Step):
    def __init__(self, original: Any) -> None:
        super().__init__(original)
        is_sequential = type(original) is torch.nn.Sequential
        self._steps = [step_for(step) for step in (original if is_sequential else original.transforms)]
        self._call = self._in_turn if is_sequential else rebinder.twin(original, transforms=self._steps)

    def _in_turn(self, image: Any) -> Any:
        for step in self._steps:
            image = step(image)
        return image

    def __call__(self, *inputs: Any) -> Any:
        return self._call(*inputs)

    def given_file(self, source: Any) -> Any:
        has_a_first = self._steps and self.name in ("Compose", "Sequential")
        return self._steps[0].given_file(source) if has_a_first else StandIn.for_file(source)

    def lines(self, kind: Kind, depth: int) -> Iterator[tuple[str, str]]:
        yield "  " * depth + self.name, ""
        for step in self._steps:
            yield from step.lines(kind, depth + 1)
            kind = step.gives(kind)

    def gives(self, kind: Kind) -> Kind:
        for step in self._steps:
            kind = step.gives(kind)
        return kind


class _CallingPillow(Step):
    """A user's step that names ImageFilter or ImageOps, as DINO's blur does. Those work on a stand-in."""

    def _run(self, inputs: tuple[Any, ...]) -> Any:
        return generators.run_unknown(self.original, tuple(_with_real_tensors(inputs)))

    def verdict(self, kind: Kind) -> str:
        return "as it is, with pixprep under Pillow's blur and tables" if kind == "images" else super().verdict(kind)


class Views(Step):
    """A user's object that holds pipelines, as DINO's does for its crops. They share one decoding of a file."""

    def __init__(self, original: Any) -> None:
        super().__init__(original)
        held = (each for value in vars(original).values() for each in _members(value) if _is_compose(each))
        self._pipelines = {id(each): Pipeline(each) for each in held}

    def _run(self, inputs: tuple[Any, ...]) -> Any:
        if type(inputs[0]) is StandIn:
            inputs[0].lazy.pixels()  # all of them, once, for the views to share
        # The copy is made for each call, and what it assigns is passed back, so the object's state stays in one place.
        twin = copy.copy(self.original)
        vars(twin).update(before := {name: self._faster(value) for name, value in vars(twin).items()})
        result = generators.run_unknown(twin, tuple(_with_real_tensors(inputs)))
        vars(self.original).update({name: new for name, new in vars(twin).items() if new is not before.get(name, twin)})
        return result

    def _faster(self, value: Any) -> Any:
        if not any(id(each) in self._pipelines for each in _members(value)):
            return value
        if isinstance(value, dict):
            return {name: self._pipelines.get(id(each), each) for name, each in value.items()}
        return self._pipelines.get(id(value)) or type(value)(self._pipelines.get(id(each), each) for each in value)

    def lines(self, kind: Kind, depth: int) -> Iterator[tuple[str, str]]:
        yield "  " * depth + self.name, "as it is, with the pipelines that it holds accelerated"
        for pipeline in self._pipelines.values():
            yield from pipeline.step.lines(kind, depth + 1)


def _members(value: Any) -> Iterable[Any]:
    return value.values() if type(value) in (dict, OrderedDict) else value if type(value) in (list, tuple) else [value]


def _is_compose(value: Any) -> bool:
    return type(value).__name__ == "Compose" and rebinder.covers(type(value).__module__)


def step_for(original: Any) -> Step:
    if isinstance(original, Pipeline):
        return original.step
    kind, state = type(original), getattr(original, "__dict__", {})
    name, module = kind.__name__, kind.__module__
    if state.get("_forward_hooks") or state.get("_forward_pre_hooks") or "forward" in state:
        return Step(original, "it has hooks")
    if kind is torch.nn.Sequential:
        return _Container(original)
    if not rebinder.covers(module):
        if any(rebinder.covers(base.__module__) for base in kind.__mro__):
            return Step(original, "a subclass may do anything")
        if any(_is_compose(each) for value in state.values() for each in _members(value)):
            return Views(original)
        function = original if inspect.isfunction(original) else getattr(original, "forward", original.__call__)
        names = function.__code__.co_names if hasattr(function, "__code__") else ()
        calls_pillow = "ImageFilter" in names or "ImageOps" in names
        return (_CallingPillow if calls_pillow else Step)(original, "it is not torchvision's or timm's")
    if ".v2." in module and not hasattr(sys.modules.get("torchvision.transforms.v2._transform"), "_get_kernel"):
        return Step(original, "this release of torchvision chooses its kernels in a way that pixprep does not know")
    if name in _CONTAINERS and hasattr(original, "transforms"):
        return _Container(original)
    if name == "RandomErasing":
        return _Erasing(original)
    is_known = name in _ON_BYTES or (name in _CONVERSIONS and f"{module}.{name}" != "timm.data.transforms.ToTensor")
    return _Known(original) if is_known else Step(original)


def _is_image(value: Any) -> bool:
    """In a sample that has one, a string or a row of bytes is a label and no file."""
    return isinstance(value, Image.Image) or (getattr(value, "ndim", 0) > 2 and type(value).__name__ != "Mask")


class Pipeline:
    """What `accelerate` makes of a transform. It takes what that takes, and files too."""

    def __init__(self, original: Any) -> None:
        self.original, self.step = original, step_for(original)

    def __call__(self, *inputs: Any) -> Any:
        if not inputs:
            raise TypeError("a pipeline takes an image, a file or a sample, and got no argument")
        if not isinstance(inputs[0], Image.Image) and is_source(inputs[0]) and not any(map(_is_image, inputs[1:])):
            inputs = self.step.given_file(inputs[0]), *inputs[1:]
        return made_real(generators.run_pipeline(self.step, inputs))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(f"an accelerated pipeline has no attribute {name!r}")
        return getattr(self.original, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return Pipeline, (self.original,)

    def __repr__(self) -> str:
        return f"pixprep.accelerate({self.original!r})"
