"""Makes cases of the tests that use the `benchmark` fixture or mark.

A child of fork_server.py runs pytest on one test. Its action runs inside that test's call of the fixture, so that the
test's other fixtures, `with` blocks and assertions surround it as they do under pytest.
"""

from __future__ import annotations

import functools
import hashlib
import inspect
import os
import re
import textwrap
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from pixtrack.workers import case_keys, pytest_imports, pytest_plugins
    from pixtrack.workers.fork_server import Channel

    Action = Callable[[str, dict[str, Any], Channel], dict[str, Any]]
else:
    import case_keys
    import pytest_imports
    import pytest_plugins

_FIXTURES = {"benchmark", "codspeed_benchmark"}
_MISSING_PACKAGE = """
--group, --extra and --with install more packages"""
_OPTIONS = [
    *("--quiet", "--no-header", "--capture=no", "--tb=short", "--color=no"),
    "--assert=plain",  # Rewriting a module's assertions takes longer than measuring a pair.
    *(f"-pno:{plugin}" for plugin in (*pytest_plugins.PLUGINS, "cacheprovider", "faulthandler")),
    # A project's own options serve its tests: they add coverage, skip the benchmarks, or need the plugins above.
    *(f"--override-ini={key}=" for key in ("addopts", "required_plugins", "filterwarnings")),
    *(f"--override-ini={key}=false" for key in ("strict_config", "strict_markers")),
]


def handle(action: Action, root: str, request: dict[str, Any], channel: Channel) -> dict[str, Any]:
    """Takes the place of `action(root, request, channel)`."""
    if request["action"] == "discover":
        return _Discovery(Path(root)).run(request["lenient"], request["left_out"])
    if "name" not in request:
        return action(root, request, channel)
    return _Measurement(Path(root), request, channel, functools.partial(action, root)).run()


class _Session:
    """A plugin for one run of pytest."""

    def __init__(self, tests: Path) -> None:
        self._tests, self._top = tests, pytest_imports.top_level(tests)
        self._imports = pytest_imports.BuildFirst(tests)
        self._problem: dict[str, str] = {}

    def _run_pytest(self, *options: str) -> None:
        pytest_imports.link_project_files(self._tests, Path.cwd())
        self._imports.install()
        arguments = [str(self._tests), f"--basetemp={Path.cwd() / '.tmp'}", *_OPTIONS, *options]
        status = pytest.main(arguments, [self, pytest_plugins.Presence()])
        if not self._problem and status not in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
            # pytest has printed the cause, which is shown for a child that ends without a reply.
            print(flush=True)
            os._exit(status)

    def _cases(self, items: list[Any]) -> dict[str, list[Any]]:
        """The items of each benchmark."""
        found: dict[str, list[Any]] = {}
        for item in items:
            is_marked = any(map(item.get_closest_marker, _FIXTURES))
            if isinstance(item, pytest.Function) and (is_marked or _FIXTURES.intersection(item.fixturenames)):
                classes = item.parent.nodeid.split("::")[1:] if item.parent else []
                name = ".".join([_dotted(item.path, self._top), *classes, item.originalname])
                found.setdefault(name, []).append(item)
        return found

    def pytest_configure(self, config: Any) -> None:
        for name in _FIXTURES:
            config.addinivalue_line("markers", f"{name}: measured by pixtrack")

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makemodule(self, module_path: Path) -> None:
        self._imports.test_files.add(module_path.resolve())


class _Discovery(_Session):
    def run(self, lenient: bool, left_out: list[str]) -> dict[str, Any]:
        """As fork_child.discover. A module that lacks a package is skipped, unless that leaves no benchmark."""
        self._left_out = set(left_out)
        self._found: dict[str, list[Any]] = {}
        self._skipped: dict[str, str] = {}
        self._errors: list[str] = []
        self._run_pytest("--collect-only", "--quiet")
        fatal = [error for error in self._errors if not (self._found and _lacks_package(error))]
        if fatal and not lenient:
            return {"error": fatal[0] + _MISSING_PACKAGE * _lacks_package(fatal[0])}
        return {
            "skipped": {name: reason for name, reason in self._skipped.items() if name not in self._found},
            "benchmarks": {name: self._describe(name, items) for name, items in self._found.items()},
            "positions": {name: list(map(case_keys.by_position, _axes(items))) for name, items in self._found.items()},
        }

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if report.failed:
            self._problem = {"error": report.longreprtext}
            self._errors.append(report.longreprtext)
        if not report.passed:
            place = collector.path if collector.path != self._top else self._tests
            self._skipped[".".join([_dotted(place, self._top), *collector.nodeid.split("::")[1:]])] = _reason(report)

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        return True if str(collection_path) in self._left_out else None

    def pytest_deselected(self, items: list[Any]) -> None:
        self._skipped.update(dict.fromkeys(self._cases(items), "it was deselected"))

    def pytest_collection_finish(self, session: Any) -> None:
        self._found = self._cases(session.items)

    def _describe(self, name: str, items: list[Any]) -> dict[str, Any]:
        first, axes = items[0], _axes(items)
        code = textwrap.dedent(inspect.getsource(first.function))
        # Without its decorators, so that one more parameter does not hide the history of the others.
        definition = re.sub(r"(?ms)\A.*?^\s*(?=(async )?def )", "", code).strip()
        arguments = list(first.callspec.params) if axes else []
        return {
            "name": name,
            "type": "time",
            "unit": "seconds",
            "rounds": 1,
            "code": code,
            "version": hashlib.sha256(definition.encode()).hexdigest(),
            "params": list(map(case_keys.by_repr, axes)),
            "param_names": arguments if len(arguments) < 2 else ["id"],
            "pytest": first.path.relative_to(self._top).as_posix(),
        }


class _Measurement(_Session):
    def __init__(
        self,
        suite: Path,
        request: dict[str, Any],
        channel: Channel,
        action: Callable[[dict[str, Any], Channel], dict[str, Any]],
    ) -> None:
        self._request, self._channel, self._action = request, channel, action
        self._missing = f"{request['name']} has no case {request['params']} with this build"
        file = max(_files_for(request["name"], suite, pytest_imports.top_level(suite)), default=None)
        if not file:
            raise LookupError(self._missing)
        super().__init__(file)
        self._reply: dict[str, Any] = {"error": self._missing}
        self._environ = dict(os.environ)

    def run(self) -> dict[str, Any]:
        self._run_pytest()
        self._imports.check()
        return self._problem or self._reply

    def _measure(self, benchmark: Any) -> None:
        self._reply = self._action({**self._request, "benchmark": benchmark, "params": []}, self._channel)
        if "error" in self._reply:
            self._problem = self._reply

    def _fixture(self, item: Any) -> pytest_plugins.Fixture:
        return pytest_plugins.Fixture(item, self._measure)

    @pytest.fixture
    def benchmark(self, request: Any) -> pytest_plugins.Fixture:
        return self._fixture(request.node)

    @pytest.fixture
    def codspeed_benchmark(self, request: Any) -> pytest_plugins.Fixture:
        return self._fixture(request.node)

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, name: str) -> list[Any] | None:
        """The file's other tests would take time to collect."""
        return None if name in self._request["name"].split(".") else []

    def pytest_collectreport(self, report: Any) -> None:
        self.pytest_runtest_logreport(report)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        candidates = self._cases(items).get(self._request["name"], [])
        items[:] = _chosen(candidates, self._request["params"])
        changed = [name for name, _ in os.environ.items() - self._environ.items() if not name.startswith("PYTEST_")]
        if changed and self._request.get("preload"):
            self._channel.ask(cannot_fork=True)  # The tests configure a library that the server may have imported.

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self, item: Any) -> None:
        self._reply = {"skipped": "the test never completed a call of its benchmark fixture"}
        if not _FIXTURES.intersection(item.fixturenames):  # As for pytest-codspeed, all of the test is timed.
            item.runtest = functools.partial(self._fixture(item), item.runtest)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if not report.passed and not self._problem:
            self._problem = {"error": report.longreprtext} if report.failed else {"skipped": _reason(report)}


def _reason(report: Any) -> str:
    """Why a test or a module did not run, in one line."""
    if hasattr(report, "wasxfail"):
        return f"it is expected to fail: {report.wasxfail}".rstrip(": ")
    if isinstance(report.longrepr, tuple):
        return re.sub("^Skipped: ", "", report.longrepr[2])
    return re.sub(r"^E\s+", "", report.longreprtext.strip().rpartition("\n")[2])


def _lacks_package(error: str) -> bool:
    return "ModuleNotFoundError" in error


def _dotted(path: Path, top: Path) -> str:
    return re.sub(r"\.py$", "", ".".join(path.relative_to(top).parts))


def _files_for(name: str, path: Path, top: Path) -> Iterator[Path]:
    """Those at or under `path` that could hold the benchmark. A folder's name may have dots of its own."""
    if path == top or name.startswith(f"{_dotted(path, top)}."):
        if path.suffix == ".py" and path.is_file():
            yield path
        for entry in path.iterdir() if path.is_dir() else ():
            yield from _files_for(name, entry, top)


def _axes(items: list[Any]) -> list[list[str]]:
    """pytest's parameters need not form a grid, so their ids make one axis."""
    return [[item.callspec.id for item in items]] if hasattr(items[0], "callspec") else []


def _chosen(items: list[Any], keys: list[str]) -> list[Any]:
    if not items or len(_axes(items)) != len(keys):
        return []
    if not keys:
        return items[:1]
    (ids,) = _axes(items)
    spellings = zip(items, case_keys.by_repr(ids), case_keys.by_position(ids))
    return [item for item, *known in spellings if keys[0] in known]
