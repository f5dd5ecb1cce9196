import re
import signal
import socket
import urllib.request


def test_serve_listens_on_loopback(toy):
    toy.write("html/index.html", "the site")
    with toy.start("pixtrack", "serve", "--port", "0") as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert direct.open(url, timeout=10).read() == b"the site"
        finally:
            server.send_signal(signal.SIGTERM)


def test_serve_names_a_port_that_is_taken(toy):
    toy.write("html/index.html", "the site")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"cannot listen on port {port}" in toy.run("pixtrack", "serve", "--port", port, code=2)
