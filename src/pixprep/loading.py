"""Reading many files into batches, on all cores."""

from __future__ import annotations

import contextlib
import functools
import inspect
import numbers
import sys
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from pixprep import _dispatch
from pixprep._backends.arrays.batching import Batch, Finished, OnError, in_batches
from pixprep._backends.files import open_picture, tensor_of
from pixprep._inputs.arguments import type_name, whole_number
from pixprep._inputs.arrays import Array, Out
from pixprep._inputs.frameworks import framework_of
from pixprep._inputs.layouts import Layout
from pixprep._inputs.pillow import is_pil
from pixprep._inputs.sizes import Size, as_box, as_size, square_or_pair
from pixprep._io.picture import Reading
from pixprep._io.sources import Source, is_source
from pixprep._plans.filters import Interpolation
from pixprep._plans.geometry import resize_of
from pixprep._plans.pipeline import for_files, request_of
from pixprep._plans.scaling import scaling_for, values_of
from pixprep.batch import stack


def load_batch(
    sources: Iterable[Source],
    size: Size,
    interpolation: Interpolation = "bilinear",
    *,
    on_error: OnError = None,
    crop: Size | None = None,
    box: Sequence[int] | None = None,
    flip: bool = False,
    antialias: bool = True,
    exact: bool = False,
    draft: bool = False,
    orient: bool = True,
    mode: str | None = "unit",
    mean: ArrayLike | None = None,
    std: ArrayLike | None = None,
    max_value: float | None = None,
    bgr: bool = False,
    dtype: DTypeLike = "float32",
    layout: str | None = None,
    out_layout: str = "chw",
    device: Any = None,
    out: Out = None,
) -> Any:
    """`load_tensor` for each file, on `get_num_threads()` threads, straight into one (N, C, H, W) batch.

        batch = load_batch(["cat.jpg", "dog.png"], 256, crop=224, mode="imagenet")

    Args:
        on_error: Called as on_error(index, error), in order, for each file that is missing or bad or does not
            fit `box` or `crop`. That file is then left out. Without it, the first such error is raised.

    The other arguments are those of `load_tensor`.
    """
    _check(sources, on_error)
    values = values_of(mode, mean, std, max_value, bgr, dtype)
    resizing = resize_of(as_size(size), interpolation, antialias, as_size(crop), as_box(box), flip, exact)
    request, sources = for_files(request_of(layout, out_layout, values, resizing), draft), list(sources)
    if not sources:
        raise ValueError("the list of sources is empty")

    def load(index: int, source: Source, batch: Batch) -> None:
        with open_picture(source, Reading(orient)) as picture:
            tensor_of(picture, request, draft, functools.partial(batch.place, index))

    (finished,) = in_batches(sources, len(sources), load, 0, on_error)
    if finished.indices:
        array = finished.batch.of(finished.indices)
    else:
        shape = Layout(out_layout, True).shape(0, 3, *square_or_pair(resizing.crop or resizing.size, "size"))
        array = np.empty(shape, scaling_for(3, np.dtype(np.uint8), values)[0])
    if out is not None and len(array) < len(sources) == len(out):
        out = out[: len(array)]
    return _dispatch.delivered(array, device, out, values)


def iter_batches(
    sources: Iterable[Any],
    batch_size: int,
    transform: Callable[..., Any],
    *,
    prefetch: int = 2,
    on_error: OnError = None,
) -> Generator[tuple[list[int], Any], None, None]:
    """Yield (indices, batch) in order, while `get_num_threads()` threads prepare the next batches.

        prepare = transforms.ResizeToTensor(256, crop=224, mode="imagenet")
        for indices, batch in iter_batches(paths, 32, prepare):
            predictions[indices] = model(batch)

    The threads end when the iterator is used up, closed or dropped, or raises.

    Args:
        sources: Any iterable of what `transform` takes. It is read only as far as `prefetch` needs.
        batch_size: The last batch, and one that had a bad file, may be smaller.
        transform: Called with one source, from several threads at once; also with `index=`, the source's position,
            if it has a parameter of that name. Its arrays, tensors and numbers are stacked, within plain tuples
            and dicts too. Anything else is given as a list. What `from_config` makes gives its pixel values, or the
            dict of its `batch` where that has more keys.
        prefetch: How many batches are prepared ahead of the one that you hold.
        on_error: As in `load_batch`. Any OSError counts as a bad file.
    """
    _check(sources, on_error)
    if not callable(transform):
        raise TypeError(f"transform must be callable, as transforms.ResizeToTensor(224) is; got {type_name(transform)}")
    size, ahead = (
        whole_number(batch_size, "batch_size", 1, sys.maxsize),
        whole_number(prefetch, "prefetch", 0, sys.maxsize),
    )
    if hasattr(transform, "_iter_batches"):
        return transform._iter_batches(sources, size, ahead, on_error)  # type: ignore[no-any-return]
    takes_index = _takes_index(transform)

    def prepare(index: int, source: Any, batch: Batch) -> Any:
        return _placed(transform(source, index=index) if takes_index else transform(source), index, batch)

    return _collated_batches(in_batches(sources, size, prepare, ahead, on_error))


def _check(sources: object, on_error: object) -> None:
    if isinstance(sources, (str, bytes, bytearray, memoryview)) or not isinstance(sources, Iterable):
        advice = "; for a folder, pass sorted(Path(folder).iterdir())" if is_source(sources) else ""
        raise TypeError(f"sources must be a list of files, got one {type_name(sources)}{advice}")
    if on_error is not None and not callable(on_error):
        raise TypeError(f"on_error must be a function of (index, error), or None to raise; got {on_error!r}")


def _takes_index(transform: Callable[..., Any]) -> bool:
    try:
        return "index" in list(inspect.signature(transform).parameters)[1:]
    except ValueError:  # some built-in functions have no signature
        return False


class _Placed:
    """Stands for a sample that is in its batch already."""

    def __init__(self, device: str | None) -> None:
        self.device = device


def _placed(sample: Any, index: int, batch: Batch) -> Any:
    """An array is copied by the thread that made it, while it is in that core's cache."""
    array: Array = sample
    if framework_of(sample.__class__) == "torch":
        from pixprep._inputs.torch_tensors import is_plain, to_numpy

        array = to_numpy(sample) if is_plain(sample) else sample
    if type(array) is not np.ndarray:
        return sample
    batch.place(index, array.shape, array.dtype)[...] = array
    return _Placed(None if array is sample else "cpu")


def _collated_batches(batches: Generator[Finished, None, None]) -> Generator[tuple[list[int], Any], None, None]:
    with contextlib.closing(batches):
        for indices, samples, batch in batches:
            placed = [isinstance(sample, _Placed) for sample in samples]
            if any(placed) != all(placed) and samples:
                one, other = indices[placed.index(True)], indices[placed.index(False)]
                raise TypeError(f"transform gave an array for item {one}, but not for item {other}")
            if any(placed):
                yield indices, _dispatch.delivered(batch.of(indices), samples[0].device, None)
            elif samples:
                yield indices, _collated(samples)


def _collated(samples: Sequence[Any]) -> Any:
    first = samples[0]
    if isinstance(first, Mapping):
        return {key: _collated([sample[key] for sample in samples]) for key in first}
    if type(first) is tuple:
        return tuple(_collated(field) for field in zip(*samples, strict=True))
    if isinstance(first, (numbers.Number, np.generic)):
        return np.array(samples)
    stackable = isinstance(first, np.ndarray) or is_pil(first) or framework_of(first.__class__)
    return stack(samples) if stackable else list(samples)
