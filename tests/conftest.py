import gc
import os
import sys
from pathlib import Path

import pytest

# With torch and TensorFlow imported, each full collection walks millions of objects.
gc.set_threshold(20_000)
# A version manager's shim for `python` takes longer than Python itself.
os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])


def pytest_addoption(parser):
    parser.addoption("--passed", type=Path, metavar="FILE", help="leave out the tests in FILE, and add those that pass")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker("slow")
    if (file := config.getoption("passed")) and file.exists():
        passed = set(file.read_text(encoding="utf-8").splitlines())
        items[:] = [item for item in items if item.nodeid not in passed]


def pytest_terminal_summary(terminalreporter, config):
    if (file := config.getoption("passed")) and not hasattr(config, "workerinput"):
        with file.open("a", encoding="utf-8") as passed:
            passed.writelines(f"{report.nodeid}\n" for report in terminalreporter.stats.get("passed", []))
