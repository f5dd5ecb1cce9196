"""`accelerate` and `describe` for transformers' image processors.

Nearly all of those are built on one of two back ends, whose few methods convert, resize, rescale and normalise. An
accelerated processor is of a subclass that has our kernels between the processor's own class and its back end.

steps     those methods' work on NumPy arrays, bit for bit
backends  the two classes that call it, and leave to transformers whatever it does not take
fused     whole calls: those that a preset covers, and those that `tiling` does
tiling    the padded batch of the processors that cut tiles
"""

import copy
import functools
from typing import Any

import transformers

from pixprep._inputs.arguments import type_name, warn


def accelerate(thing: Any) -> Any:
    """A copy of an image processor, or of a processor that holds some, with our kernels beneath it."""
    held = _held_by(thing)
    if not held and not _is_image_processor(thing):
        raise TypeError(f"accelerate takes an image processor, or a processor that holds one; got {type_name(thing)}")
    if problem := _unknown_shape():
        warn(
            f"pixprep does not know transformers {transformers.__version__} ({problem}), so the processor is unchanged"
        )
        return thing
    if held:
        holder = copy.copy(thing)
        vars(holder).update({name: accelerate(processor) for name, processor in held.items()})
        return holder
    fast = _new(getattr(thing, "_original_class", type(thing)))
    vars(fast).update(copy.deepcopy(vars(thing)))
    return fast


def describe(thing: Any) -> str:
    """Each step of what `accelerate` gave, with whose it is and why."""
    if held := _held_by(thing):
        return "\n".join(f"{name}: {describe(processor)}" for name, processor in held.items())
    if isinstance(thing, _Accelerated):
        return "\n    ".join([type(thing).__name__, *thing._description()])
    problem = _unknown_shape()
    reason = f"pixprep does not know this release ({problem})" if problem else "it is on neither of its back ends"
    return f"{type(thing).__name__}\n    every step: transformers, since {reason}"


class _Accelerated:
    """What comes before the processor's own class."""

    _original_class: type

    def _preprocess_image_like_inputs(self, images: Any, *args: Any, **kwargs: Any) -> Any:
        """transformers calls this with the call's settings checked, and merged with the processor's."""
        from pixprep._processors import fused

        own_logic = super()._preprocess_image_like_inputs  # type: ignore[misc]
        batch = fused.batch(self._original_class, own_logic, images, *args, **kwargs)
        return own_logic(images, *args, **kwargs) if batch is None else batch

    def _description(self) -> list[str]:
        from pixprep._processors import backends, fused

        return [*fused.description(self._original_class, self), *backends.description(self)]

    def __reduce__(self) -> tuple[Any, ...]:
        return _new, (self._original_class,), vars(self)


def _new(original: type) -> Any:
    return object.__new__(original if _unknown_shape() else _accelerated_class(original))


@functools.cache
def _accelerated_class(original: type) -> type:
    """It has the original's names, which transformers saves and looks classes up by."""
    from pixprep._processors.backends import BENEATH

    for theirs, ours in BENEATH.items():
        if issubclass(original, theirs):
            names = {name: getattr(original, name) for name in ("__module__", "__qualname__", "__doc__")}
            bases = (ours,) if original is theirs else (original, ours)
            return type(original.__name__, (_Accelerated, *bases), {**names, "_original_class": original})
    return original


@functools.cache
def _unknown_shape() -> str | None:
    """How the installed transformers differs from the one that these classes are written for."""
    if not transformers.__version__.startswith("5."):
        return "it is not a release 5"
    try:
        from pixprep._processors import backends
    except ImportError as error:
        return str(error)
    return backends.unknown_shape()


def _is_image_processor(thing: object) -> bool:
    names = {kind.__name__ for kind in type(thing).__mro__}
    return "BaseImageProcessor" in names and "BaseVideoProcessor" not in names


def _held_by(thing: object) -> dict[str, Any]:
    if not isinstance(thing, transformers.ProcessorMixin):
        return {}
    return {name: value for name, value in vars(thing).items() if _is_image_processor(value)}
