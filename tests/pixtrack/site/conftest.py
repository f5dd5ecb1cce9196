import functools
import re
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.pixtrack.support.chronicle import Chronicle
from tests.pixtrack.support.releases import Releases
from tests.tools import lacking

BROWSERS = "chromium", "chromium-browser", "google-chrome"
QUIET_BROWSER = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="session")
def served(sample):
    """The sample's address on a web server, where it lies under a sub-path."""
    handler = functools.partial(_QuietHandler, directory=sample.root.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/sample/html"
        server.shutdown()


@pytest.fixture(scope="session")
def site(sample):
    return sample.html.as_uri()


@pytest.fixture(scope="session")
def chronicle(sample):
    project = Chronicle(sample.root.parent / "chronicle")
    assert "broken.standings" in project.publish()
    return project


@pytest.fixture(scope="session")
def story(chronicle):
    """The chronicle's address on disk."""
    return chronicle.html.as_uri()


@pytest.fixture(scope="session")
def releases(sample):
    project = Releases(sample.root.parent / "releases")
    project.publish()
    return project


@pytest.fixture(scope="session")
def released(releases):
    """The address of that site on disk."""
    return releases.html.as_uri()


@pytest.fixture(scope="package")
def browser():
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not path:
        lacking("Chromium is not on PATH (Debian: apt install chromium)")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)  # On a busy machine, Plotly alone takes many seconds to start.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET_BROWSER)


@pytest.fixture(scope="package")
def problems():
    """What has gone wrong in `page`."""
    return []


@pytest.fixture(scope="package")
def tab(browser, served, problems):
    """The tests share it, because a new one would compile Plotly again, which is most of a test's time."""

    def refuse(route):
        problems.append(f"asked for {route.request.url}")
        route.abort()

    context = browser.new_context()
    context.route(re.compile(f"^(?!file:|{re.escape(served)})"), refuse)
    page = context.new_page()
    page.on("console", lambda message: message.type in ("error", "warning") and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    return page


@pytest.fixture
def page(tab, problems):
    """A page with no network. The test fails if it asks for any, logs an error, or runs a user's markup."""
    problems.clear()
    tab.set_viewport_size({"width": 1280, "height": 900})
    tab.emulate_media(color_scheme="light")
    yield tab
    injected = tab.evaluate("location.protocol === 'about:' || localStorage.clear(); window.injected")
    tab.goto("about:blank")
    tab.unroute_all()
    assert (problems, injected) == ([], None)
