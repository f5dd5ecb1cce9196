import threading

import pytest

from tests.pixtrack.support.github import GitHub


@pytest.fixture
def github(monkeypatch):
    with GitHub() as server:
        for name, value in (server.environ | {"GITHUB_EVENT_PATH": "", "no_proxy": "127.0.0.1"}).items():
            monkeypatch.setenv(name, value)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()
