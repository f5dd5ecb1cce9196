import functools
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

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


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not path:
        lacking("Chromium is not on PATH (Debian: apt install chromium)")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET_BROWSER)


@pytest.fixture
def page(browser, served):
    """A page with no network. The test fails if it asks for any, logs an error, or runs a user's markup."""
    problems = []

    def refuse(route):
        problems.append(f"asked for {route.request.url}")
        route.abort()

    context = browser.new_context(viewport={"width": 1280, "height": 900})
    context.route(lambda url: not url.startswith(("file:", served)), refuse)
    page = context.new_page()
    page.on("console", lambda message: message.type in ("error", "warning") and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    yield page
    injected = page.evaluate("window.injected")
    context.close()
    assert (problems, injected) == ([], None)
