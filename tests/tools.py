"""For tests that need something which `make test` does not install."""

import importlib
import importlib.util
import os
from types import ModuleType
from typing import NoReturn

import pytest


def lacking(reason: str) -> NoReturn:
    """Skips the test, or fails it under `make test-all`."""
    if os.environ.get("PIXPREP_TEST_ALL") == "1":
        pytest.fail(reason)
    pytest.skip(reason)


def required(module: str) -> ModuleType:
    if not importlib.util.find_spec(module.partition(".")[0]):
        lacking(f"{module} is not installed")
    return importlib.import_module(module)
