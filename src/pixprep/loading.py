"""Reading many files into batches, on all cores."""

from __future__ import annotations

import contextlib
import inspect
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence, Sized
from typing import TYPE_CHECKING, Any, Protocol, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike

from pixprep import _dispatch
from pixprep._backends.batching import OnError, Preparer, Slot, batches, one_batch, preparer_of, stacked
from pixprep._backends.files import open_picture, tensor_of
from pixprep._collating import collated, placed
from pixprep._inputs.arguments import type_name, whole_number
from pixprep._inputs.arrays import Array, Out
from pixprep._inputs.layouts import Layout
from pixprep._inputs.sizes import Size, as_box, as_size, square_or_pair
from pixprep._io.picture import Reading
from pixprep._io.sources import AnySource, is_source
from pixprep._plans.filters import Exact, Interpolation
from pixprep._plans.geometry import resize_of
from pixprep._plans.options import Device, Dtype, LayoutName, LoadOptions, Mode
from pixprep._plans.pipeline import for_files, request_of
from pixprep._plans.scaling import scaling_for, values_of
from pixprep._randomness import Pass

if TYPE_CHECKING:
    import torch


class Dataset(Protocol):
    """A map-style dataset, as torch has them."""

    def __getitem__(self, index: int, /) -> Any: ...


class Batches(Iterator[tuple[list[int], Any]]):
    """The iterator that `iter_batches` gives. It has a length if its sources have one."""

    def __init__(self, items: Generator[tuple[list[int], Any], None, None], count: int | None) -> None:
        self._items, self._count = items, count

    def __next__(self) -> tuple[list[int], Any]:
        return next(self._items)

    def __len__(self) -> int:
        """How many batches there are in all. Files that go to `on_error` may leave fewer."""
        if self._count is None:
            raise TypeError("these batches have no length, since their sources have none")
        return self._count

    def __bool__(self) -> bool:
        return self._count != 0

    def close(self) -> None:
        """Stop preparing batches."""
        self._items.close()


@overload
def load_batch(
    sources: Iterable[AnySource],
    size: Size,
    interpolation: Interpolation = ...,
    *,
    on_error: OnError = ...,
    device: None = ...,
    **options: Unpack[LoadOptions],
) -> Array: ...
@overload
def load_batch(
    sources: Iterable[AnySource],
    size: Size,
    interpolation: Interpolation = ...,
    *,
    on_error: OnError = ...,
    device: Device,
    **options: Unpack[LoadOptions],
) -> torch.Tensor: ...
def load_batch(
    sources: Iterable[AnySource],
    size: Size,
    interpolation: Interpolation = "bilinear",
    *,
    on_error: OnError = None,
    crop: Size | None = None,
    box: Sequence[int] | None = None,
    flip: bool = False,
    antialias: bool = True,
    exact: Exact = False,
    draft: bool = False,
    orient: bool = True,
    mode: Mode | None = "unit",
    mean: ArrayLike | None = None,
    std: ArrayLike | None = None,
    max_value: float | None = None,
    bgr: bool = False,
    dtype: Dtype = "float32",
    layout: LayoutName | None = None,
    out_layout: LayoutName = "chw",
    device: Device | None = None,
    out: Out = None,
) -> Any:
    """`load_tensor` for each file, on `get_num_threads()` threads, straight into one (N, C, H, W) batch.

        batch = load_batch(["cat.jpg", "dog.png"], 256, crop=224, mode="imagenet")

    Args:
        on_error: Called as on_error(index, error), in order, for each file that is missing or bad or does not
            fit `box` or `crop`. That file is then left out. Without it, the first such error is raised. What is no
            fault of one file, such as a lack of memory, is always raised.

    The other arguments are those of `load_tensor`.
    """
    _check(sources, on_error)
    values = values_of(mode, mean, std, max_value, bgr, dtype)
    resizing = resize_of(as_size(size), interpolation, antialias, as_size(crop), as_box(box), flip, exact)
    request, sources = for_files(request_of(layout, out_layout, values, resizing), draft), list(sources)
    if not sources:
        raise ValueError("the list of sources is empty")

    def load(source: AnySource, slot: Slot) -> None:
        with open_picture(source, Reading(orient)) as picture:
            tensor_of(picture, request, draft, slot.allocate)

    if (array := one_batch(sources, Preparer(load, stacked), on_error)) is None:
        shape = Layout(out_layout, True).shape(0, 3, *square_or_pair(resizing.crop or resizing.size, "size"))
        array = np.empty(shape, scaling_for(3, np.dtype(np.uint8), values)[0])
    if out is not None and len(array) < len(sources) == len(out):
        out = out[: len(array)]
    return _dispatch.delivered(array, device, out, values)


def iter_batches(
    sources: Iterable[Any] | Dataset,
    batch_size: int,
    transform: Callable[..., Any] | None = None,
    *,
    prefetch: int = 2,
    on_error: OnError = None,
    drop_last: bool = False,
    collate_fn: Callable[[list[Any]], Any] | None = None,
) -> Batches:
    """Yield (indices, batch) in order, while `get_num_threads()` threads prepare the next batches.

        prepare = transforms.ResizeToTensor(256, crop=224, mode="imagenet")
        for indices, batch in iter_batches(paths, 32, prepare):
            predictions[indices] = model(batch)

    One call is one epoch. Any `Augment` beneath it draws by the sample's position, whichever thread has that sample.
    The work stops when the iterator is used up, closed or dropped, or raises.

    Args:
        sources: Any iterable of what `transform` takes, which is read only as far as `prefetch` needs. Or a map-style
            dataset, whose items are fetched from several threads at once.
        batch_size: The last batch, and one that had a bad file, may be smaller.
        transform: Called with one source, from several threads at once; also with `index=`, the source's position,
            if it has a parameter of that name. Left out, the sources are the samples.
        prefetch: How many batches are prepared ahead of the one that you hold.
        on_error: As in `load_batch`.
        drop_last: Every batch is full. Later samples take the places of bad files, and those left over are dropped.
        collate_fn: Makes a batch of a list of samples. Left out, arrays, tensors and numbers are stacked, within
            tuples, dicts and `Sample`s too, and are tensors if the image is one. Boxes, arrays that differ in length,
            and anything else are given as lists. What `from_config` makes gives its pixel values, or the dict of its
            `batch` where that has more keys.
    """
    items: Any = sources
    dataset = items if not isinstance(items, Iterable) and hasattr(items, "__getitem__") else None
    if dataset is not None:
        items = range(len(dataset))
    _check(items, on_error)
    for name, function in ("transform", transform), ("collate_fn", collate_fn):
        if function is not None and not callable(function):
            raise TypeError(f"{name} must be callable, as a function or a transform is; got {type_name(function)}")
    size = whole_number(batch_size, "batch_size", 1, sys.maxsize)
    ahead = whole_number(prefetch, "prefetch", 0, sys.maxsize)
    preparer = (None if collate_fn else preparer_of(transform)) or _calling(transform, collate_fn)

    def prepare(item: Any, slot: Slot) -> Any:
        return preparer.prepare(item if dataset is None else dataset[item], slot)

    def one_pass() -> Generator[tuple[list[int], Any], None, None]:
        run = Pass().run
        in_pass = Preparer(lambda item, slot: run(slot.index, prepare, item, slot), preparer.collate)
        yield from batches(items, size, in_pass, prefetch=ahead, on_error=on_error, drop_last=drop_last)

    count = None
    if isinstance(items, Sized):
        with contextlib.suppress(TypeError):  # as from a wrapper about something that has no length
            count = (len(items) + (0 if drop_last else size - 1)) // size
    return Batches(one_pass(), count)


def _check(sources: object, on_error: object) -> None:
    if not isinstance(sources, Iterable) or (is_source(sources) and not hasattr(sources, "read")):
        advice = "; for a folder, pass sorted(Path(folder).iterdir())" if is_source(sources) else ""
        raise TypeError(f"sources must be a list of files, got one {type_name(sources)}{advice}")
    if on_error is not None and not callable(on_error):
        raise TypeError(f"on_error must be a function of (index, error), or None to raise; got {on_error!r}")


def _calling(transform: Callable[..., Any] | None, collate_fn: Callable[[list[Any]], Any] | None) -> Preparer:
    takes_index = transform is not None and _takes_index(transform)

    def prepare(source: Any, slot: Slot) -> Any:
        if transform is not None:
            source = transform(source, index=slot.index) if takes_index else transform(source)
        return source if collate_fn else placed(source, slot)

    return Preparer(prepare, (lambda slots: collate_fn([slot.sample for slot in slots])) if collate_fn else collated)


def _takes_index(transform: Callable[..., Any]) -> bool:
    try:
        return "index" in list(inspect.signature(transform).parameters)[1:]
    except ValueError:  # some built-in functions have no signature
        return False
