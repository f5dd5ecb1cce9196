"""How a public function enters the graph of torch.compile.

Dynamo cannot follow our plans, which are cached and made with NumPy. So it is shown one opaque call, `_in_graph`,
and the stage after it runs that call on stand-in tensors, as torch.export and make_fx do. There the call becomes
either torch's own operations or the operator `pixprep::call`, which runs the native core when the graph does.

Dynamo traces `call`, `_encoded`, `_starts_with_tensor` and `_holds_arrays`, so those keep to plain Python.
"""

import hashlib
import inspect
import pickle
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch._subclasses.fake_tensor import unset_fake_temporarily
from torch.utils import _pytree

from pixprep._backends.tensors.ops import Declaration, Tensor
from pixprep._inputs.torch_tensors import needs_derivatives

_NUMBERS = (type(None), bool, int, float, str)

# What a graph cannot hold, by a digest of its pickle: torch's caches outlive the process, so a count would not do.
_KEPT: dict[str, Any] = {}


def call(function: Callable[..., Any], declared: Declaration, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """function(*args, **kwargs): in the graph if an input is a tensor and the settings are constant."""
    arguments = {**dict(zip(declared.positional, args, strict=False)), **kwargs}
    if (
        not torch.compiler.is_dynamo_compiling()
        or declared.gives == "ragged"
        or len(arguments) != len(args) + len(kwargs)  # the function says what is wrong
        or not any(_starts_with_tensor(arguments.get(name)) for name in declared.inputs)
        or any(_holds_arrays(value) for name, value in arguments.items() if name not in declared.data)
    ):
        return not_tensors_with_constant_settings(function, args, kwargs)
    # An exported program has to run where pixprep is not installed.
    native = declared.gives != "view" and hasattr(torch.compiler, "is_exporting") and not torch.compiler.is_exporting()
    values = [_encoded(value) for value in arguments.values()]
    return _in_graph(_keep(function), list(arguments), values, native, declared.gives == "more", declared.host_only)


@torch.compiler.disable  # type: ignore[untyped-decorator]
def not_tensors_with_constant_settings(function: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
    """Runs between two graphs. Under `fullgraph=True`, torch's error gives this name for the cause."""
    return function(*args, **kwargs)


def _starts_with_tensor(value: Any) -> bool:
    while isinstance(value, (list, tuple)) and len(value):
        value = value[0]
    return isinstance(value, torch.Tensor)


def _holds_arrays(value: Any) -> bool:
    if isinstance(value, (list, tuple)):
        return any(_holds_arrays(item) for item in value)
    return isinstance(value, (torch.Tensor, np.ndarray))


def _encoded(value: Any) -> Any:
    """In what a graph can hold: a sequence as a list that starts with its type, and an object as a tuple of its key."""
    if isinstance(value, torch.Tensor) or type(value) in _NUMBERS:
        return value
    if isinstance(value, np.ndarray):
        return torch.as_tensor(value)
    if isinstance(value, (list, tuple)):
        kind = tuple if isinstance(value, torch.Size) else type(value)
        return [_keep(kind), *[_encoded(item) for item in value]]
    return (_keep(value),)


def _decoded(value: Any) -> Any:
    if isinstance(value, list):
        kind, items = _KEPT[value[0]], [_decoded(item) for item in value[1:]]
        return kind(*items) if hasattr(kind, "_fields") else kind(items)
    return _KEPT[value[0]] if isinstance(value, tuple) else value


def _fixed(name: str, value: Any) -> Any:
    """torch makes a symbol of a number that it has seen change. Asking for its value ties the graph to that."""
    value = _pytree.tree_map_only(torch.SymFloat, float, value)
    return value if name in ("size", "shape") else _pytree.tree_map_only(torch.SymInt, int, value)


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _keep(value: Any) -> str:
    named = (value.__module__, value.__qualname__) if inspect.isfunction(value) else value
    key = hashlib.sha256(pickle.dumps(named)).hexdigest()[:32]
    _KEPT[key] = value
    return key


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _in_graph(key: str, names: list[str], values: list[Any], native: bool, gives_more: bool, host_only: bool) -> Any:
    function = _KEPT[key]
    arguments = {name: _decoded(_fixed(name, value)) for name, value in zip(names, values, strict=True)}
    tensors = [leaf for leaf in _pytree.tree_leaves(values) if isinstance(leaf, torch.Tensor)]
    on_cpu = all(x.is_cpu for x in tensors) and str(arguments.get("device")) in ("None", "cpu")
    if not (native and (on_cpu or host_only)) or any(map(needs_derivatives, tensors)):
        return function(**arguments)
    results = _operator(*operands(function, arguments, host_only))
    if (out := arguments.get("out")) is not None:
        results = [out.copy_(results[0])]
    if not gives_more:
        return results[0]
    # For the rest of the result. Nothing uses these tensors, so their operations are dropped.
    given = iter(results)
    return _pytree.tree_map_only(torch.Tensor, lambda _: next(given), function(**_without_out(arguments)))


def operands(
    function: Callable[..., Any], arguments: dict[str, Any], host_only: bool = False
) -> tuple[str, list[Tensor], list[Any]]:
    """Of `pixprep::call`: the key of all that is constant, the tensors, and the sizes that are symbols."""
    leaves = _pytree.tree_leaves(arguments)
    tensors, sizes = ([leaf for leaf in leaves if isinstance(leaf, kind)] for kind in (torch.Tensor, torch.SymInt))
    form = _pytree.tree_map_only(torch.Tensor, lambda _: torch.Tensor, arguments)
    form = _pytree.tree_map_only(torch.SymInt, lambda _: torch.SymInt, form)
    return _keep((_keep(function), form, host_only)), tensors, sizes


def _run(key: str, tensors: list[Tensor], sizes: list[Any]) -> list[Tensor]:
    (function, form, _), given = _KEPT[key], {torch.Tensor: iter(tensors), torch.SymInt: iter(sizes)}
    arguments = _pytree.tree_map_only(type, lambda kind: next(given[kind]) if kind in given else kind, form)
    results = _pytree.tree_leaves(_KEPT[function](**_without_out(arguments)))
    return [_dense(result) for result in results if isinstance(result, torch.Tensor)]


def _run_on_stand_ins(key: str, tensors: list[Tensor], sizes: list[Any]) -> list[Tensor]:
    """Gives the results' shapes. A kernel that cannot take stand-ins is run on zeros, and compiled for each size."""
    *_, host_only = _KEPT[key]
    if not host_only:
        return _run(key, tensors, sizes)
    forms = [(list(map(int, x.shape)), list(map(int, x.stride())), x.dtype) for x in tensors]
    with unset_fake_temporarily():
        zeros = [torch.empty_strided(shape, strides, dtype=dtype).zero_() for shape, strides, dtype in forms]
        results = _run(key, zeros, list(map(int, sizes)))
    return [tensors[0].new_empty_strided(x.shape, x.stride(), dtype=x.dtype) for x in results]


def _without_out(arguments: dict[str, Any]) -> dict[str, Any]:
    """With a new tensor in its place, which the function checks as it would `out`."""
    out = arguments.get("out")
    return {**arguments, "out": out.new_empty(out.shape)} if isinstance(out, torch.Tensor) else arguments


def _dense(x: Tensor) -> Tensor:
    """A graph relies on the strides that stand-ins gave, and the native core knows more orders than these two."""
    return x if x.dim() == 4 and x.is_contiguous(memory_format=torch.channels_last) else x.contiguous()


_operator = torch.library.custom_op(
    "pixprep::call", _run, mutates_args=(), schema="(str key, Tensor[] tensors, SymInt[] sizes) -> Tensor[]"
)
_operator.register_fake(_run_on_stand_ins)
