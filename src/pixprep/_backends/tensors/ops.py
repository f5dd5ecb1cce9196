"""What the kernels need from a framework."""

import abc
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from pixprep._inputs.arguments import type_name
from pixprep._inputs.arrays import Array, as_numbers
from pixprep._inputs.frameworks import framework_of

Tensor: TypeAlias = Any
Size: TypeAlias = Any  # an int, or in a graph a scalar tensor or torch's SymInt
Shape: TypeAlias = tuple[Any, ...]  # a size that is not known yet is None, or torch's SymInt


def is_symbolic(size: Size) -> bool:
    return hasattr(size, "graph") or type(size).__name__ == "SymInt"


# One new tensor; a view of an argument; more than one tensor, or other things too; or a shape that the values decide.
Gives: TypeAlias = Literal["tensor", "view", "more", "ragged"]


class Declaration(NamedTuple):
    """What `_dispatch.kernel` was told of a function."""

    positional: tuple[str, ...]  # the parameters that may be given by position
    inputs: tuple[str, ...]  # those that decide the kind of the result
    data: tuple[str, ...]  # those that a graph may vary
    gives: Gives
    host_only: bool  # it has no version in a framework's operations


class Call(NamedTuple):
    """A call's arguments, and the function that would serve them if they were arrays."""

    on_arrays: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


class Ops(abc.ABC):
    """One call's view of a framework. Dtypes are NumPy's, or the framework's own."""

    framework: str
    # The framework's module, for what both name alike: abs, floor, maximum, reshape, round, stack, where and so on.
    xp: Any
    checks_range: bool  # whether looking at the values is cheap
    fused: Any = None  # the module of Triton kernels, where they can run

    def __init__(self, call: Call) -> None:
        self.call = call
        self.given = list(self._tensors([*call.args, *call.kwargs.values()]))

    def all_plain(self) -> bool:
        return all(map(self.is_plain, self.given))

    def run_on_views(self) -> Any:
        """The call's result from the back end for arrays, as tensors."""
        views = {id(tensor): self.to_numpy(tensor) for tensor in self.given}
        result = self._run_on(views, self.call.kwargs)
        return self._wrapped(result, {id(views[id(tensor)]): tensor for tensor in self.given})

    def on_copies(self, *copies: Array) -> Any:
        """The result, in new arrays, of the call with these in place of the given tensors."""
        kwargs = {name: None if name == "out" else value for name, value in self.call.kwargs.items()}
        return self._run_on(dict(zip(map(id, self.given), copies, strict=True)), kwargs)

    def no_version(self, consequence: str) -> ValueError:
        name = self.call.on_arrays.__name__
        return ValueError(f"{name} has no version in {self.framework}'s own operations, so {consequence}")

    def require(self, holds: Tensor, problem: str) -> None:
        """Raise unless all of `holds` is true. The back end for arrays is asked for the error: it has the details."""
        if bool(self.all(holds)):
            return
        self.on_copies(*map(self.to_numpy, self.given))
        raise ValueError(problem)

    def tensor(self, value: Any, name: str) -> Tensor:
        """An argument as a tensor beside the input."""
        found = framework_of(value.__class__)
        if found not in (None, self.framework):
            raise TypeError(f"{name} must be a {self.framework} tensor like the first argument, got {type_name(value)}")
        if found is None and isinstance(value, (list, tuple)) and any(True for _ in self._tensors(value)):
            dtype = next(self._tensors(value)).dtype
            items = [self.cast(item, dtype) if np.isscalar(item) else self.tensor(item, name) for item in value]
            value = self.xp.stack([self.cast(item, dtype) for item in items])
        elif found is None:
            value = self.constant(as_numbers(value, name))
        value = self.beside(value, name)
        self.dtype(value)
        return value

    def fix_sizes(self, x: Tensor, axes: slice) -> None:  # noqa: B027
        """Ties a graph to the present sizes of these axes, where the framework can trace again for others."""

    def real(self, *tensors: Tensor) -> type[np.floating[Any]]:
        return np.float64 if any(self.dtype(tensor) == np.float64 for tensor in tensors) else np.float32

    def clip(self, x: Tensor, low: Any, high: Any) -> Tensor:
        """NaN gives `low`."""
        low, high = self.cast(low, x.dtype), self.cast(high, x.dtype)
        return self.xp.where(x >= low, self.xp.where(x <= high, x, high), low)

    def saturated(self, x: Tensor, like: Tensor) -> Tensor:
        """Floats in the dtype of `like`."""
        dtype = self.dtype(like)
        return self.cast(self.xp.round(self.clip(x, 0, np.iinfo(dtype).max)) if dtype.kind == "u" else x, like.dtype)

    def _run_on(self, arrays: dict[int, Array], kwargs: dict[str, Any]) -> Any:
        keywords = dict(zip(kwargs, self._replace(kwargs.values(), arrays), strict=True))
        return self.call.on_arrays(*self._replace(self.call.args, arrays), **keywords)

    def _wrapped(self, result: Any, given: dict[int, Tensor]) -> Any:
        """`result` with tensors for its arrays. The view of a given tensor, such as `out`, gives that back."""
        if isinstance(result, np.ndarray):
            return self.written(given[id(result)]) if id(result) in given else self.from_numpy(result)
        return type(result)(self._wrapped(item, given) for item in result) if type(result) in (list, tuple) else result

    def _tensors(self, values: Any) -> Iterator[Tensor]:
        for value in values:
            if type(value) in (list, tuple):
                yield from self._tensors(value)
            elif framework_of(value.__class__) == self.framework:
                yield value

    def _replace(self, values: Any, arrays: dict[int, Array]) -> list[Any]:
        return [
            type(value)(self._replace(value, arrays)) if type(value) in (list, tuple) else arrays.get(id(value), value)
            for value in values
        ]

    @staticmethod
    @abc.abstractmethod
    def is_plain(x: Tensor) -> bool:
        """Whether NumPy can view it, with nothing lost."""

    @staticmethod
    @abc.abstractmethod
    def to_numpy(x: Tensor) -> Array: ...

    @abc.abstractmethod
    def run_on_host(self) -> Any:
        """The call's result from the back end for arrays, for tensors that it cannot view."""

    @abc.abstractmethod
    def from_numpy(self, array: Array) -> Tensor: ...

    @abc.abstractmethod
    def constant(self, array: Array) -> Tensor:
        """A copy on the input's device."""

    @abc.abstractmethod
    def beside(self, x: Tensor, name: str) -> Tensor:
        """A tensor on the input's device."""

    @abc.abstractmethod
    def written(self, out: Tensor) -> Tensor:
        """`out`, after its memory was written behind the framework's back."""

    @abc.abstractmethod
    def deliver(self, result: Tensor, out: Tensor | None, channels_last: bool = False) -> Tensor:
        """The result, densely laid out, or copied to `out`."""

    @abc.abstractmethod
    def on_host(self, function: Callable[..., Array], *tensors: Tensor) -> Tensor:
        """The int64 vector, of a length that depends on the values, that a NumPy function makes of the tensors."""

    @abc.abstractmethod
    def dtype(self, x: Tensor) -> np.dtype[Any]:
        """bfloat16 counts as float32. A type that is not real numbers raises."""

    @abc.abstractmethod
    def shape(self, x: Tensor) -> Shape: ...

    @abc.abstractmethod
    def sizes(self, x: Tensor) -> tuple[Size, ...]: ...

    @abc.abstractmethod
    def strides(self, x: Tensor) -> tuple[int, ...] | None:
        """In items. None where tensors are always contiguous."""

    @abc.abstractmethod
    def cast(self, x: Any, dtype: Any) -> Tensor:
        """Of a tensor or a number."""

    @abc.abstractmethod
    def reinterpret(self, x: Tensor, dtype: np.dtype[Any]) -> Tensor:
        """Bytes as `dtype`, in any shape, with no copy."""

    @abc.abstractmethod
    def arange(self, count: Size, dtype: Any) -> Tensor: ...

    @abc.abstractmethod
    def permute(self, x: Tensor, axes: Sequence[int]) -> Tensor: ...

    @abc.abstractmethod
    def take(self, x: Tensor, indices: Tensor, axis: int) -> Tensor: ...

    @abc.abstractmethod
    def take_each(self, images: Tensor, indices: Tensor) -> Tensor:
        """(N, C, K) from `images` (N, C, P), at `indices` (N, K) or (1, K)."""

    @abc.abstractmethod
    def pad(self, images: Tensor, rows: tuple[Size, Size], columns: tuple[Size, Size]) -> Tensor:
        """With zeros, before and after the last two axes."""

    @abc.abstractmethod
    def sum(self, x: Tensor, axis: int) -> Tensor: ...

    @abc.abstractmethod
    def max(self, x: Tensor, axis: int) -> Tensor: ...

    @abc.abstractmethod
    def all(self, x: Tensor) -> Tensor: ...

    @abc.abstractmethod
    def rank_among(self, ordered: Tensor, x: Tensor) -> Tensor:
        """For each item of `x`, how many of the vector `ordered` are less."""

    @abc.abstractmethod
    def sum_at(self, indices: Tensor, values: Tensor, count: int) -> Tensor:
        """A vector of `count` zeros with `values` added."""

    @abc.abstractmethod
    def each_image(self, function: Callable[[Tensor, Size], Tensor], batch: Tensor, dtype: Any, columns: int) -> Any:
        """function(item, index) for each item, giving (K, columns) with its own K."""
