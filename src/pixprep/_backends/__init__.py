"""Chooses the code that does the work: the extension under one instruction set, or NumPy.

A backend is a module with the functions of `pixprep._backends.reference`. They take checked
arguments, with images as (N, C, H, W) views in any memory order, and write into a given target.
"""

import importlib
import os
import warnings
from types import ModuleType

native: ModuleType | None
try:
    native = importlib.import_module("pixprep._core")
except ImportError as error:
    native = None
    _import_error = str(error)

active: ModuleType
isa: str


def available() -> tuple[str, ...]:
    """The paths that this machine can run, slowest first."""
    return ("reference", *(native.supported_isas() if native else ()))


def numpy_backend() -> ModuleType:
    return importlib.import_module("pixprep._backends.reference")


def select(name: str) -> None:
    global active, isa
    if name not in available():
        raise ValueError(f"PIXPREP_ISA={name!r} is not available here; choose from {', '.join(available())}")
    if native and name != "reference":
        native.set_isa(name)
        active = native
    else:
        active = numpy_backend()
    isa = name


_forced = os.environ.get("PIXPREP_ISA")
select(_forced or available()[-1])
if native is None and not _forced:
    warnings.warn(
        f"pixprep's extension is missing ({_import_error}), so its kernels run on NumPy, many times slower. "
        "Install a C++ compiler (g++ or clang++) and the Python headers, then reinstall pixprep.",
        RuntimeWarning,
        stacklevel=2,
    )
