"""Chooses the kernels for arrays: the extension under one instruction set, or the reference.

Both are modules with the same functions. Those take checked arguments, with images as (N, C, H, W) views in any
memory order, and write into a given target.
"""

import importlib
import os
import sys
import warnings
from types import ModuleType

from pixprep._backends import reference

native: ModuleType | None
try:
    native = importlib.import_module("pixprep._core")
except ImportError as error:
    native = None
    _import_error = str(error)

try:
    _jpeg: ModuleType | None = importlib.import_module("pixprep._jpeg")
except ImportError:
    _jpeg = None

active: ModuleType
jpeg: ModuleType | None  # the decoder that goes with the active kernels. None leaves JPEG files to Pillow
threads = 1
isa: str


def available() -> tuple[str, ...]:
    """The paths that this machine can run, slowest first."""
    return ("reference", *(native.supported_isas() if native else ()))


def select(name: str) -> None:
    global active, jpeg, isa
    if name not in available():
        raise ValueError(f"PIXPREP_ISA={name!r} is not available here; choose from {', '.join(available())}")
    if native and name != "reference":
        native.set_isa(name)
        active, jpeg = native, _jpeg
    else:
        active, jpeg = reference, None
    isa = name


_forced = os.environ.get("PIXPREP_ISA")
select(_forced or available()[-1])
if native is None and not _forced:
    if sys.platform == "win32" or "t" in getattr(sys, "abiflags", ""):
        _advice = "It cannot be built on Windows (WSL will do), or for a free-threaded Python."
    else:
        _advice = "Install a C++ compiler (g++ or clang++) and the Python headers, then reinstall pixprep."
    warnings.warn(
        f"pixprep's extension is missing ({_import_error}), so its kernels run on NumPy, many times slower. {_advice}",
        RuntimeWarning,
        stacklevel=2,
    )
