"""pixtrack serve: show the site to this machine only."""

import argparse
import contextlib
import functools
from dataclasses import dataclass
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from pixtrack.asvlink.project import Project
from pixtrack.commands.arguments import CommonOptions
from pixtrack.errors import TrackerError
from pixtrack.model.exit_code import ExitCode

SUMMARY = "serve the site on the loopback address"

LOOPBACK = "127.0.0.1"
USUAL_PORT = 8080


@dataclass(frozen=True)
class Options(CommonOptions):
    port: int | None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help="default: 8080, or any free port if that is taken")


def execute(args: argparse.Namespace) -> ExitCode:
    options = Options.of(args)
    project = options.project()
    if not (project.html_dir / "index.html").exists():
        raise TrackerError(f"there is no site in {project.html_dir} yet. Run `pixtrack run` first")
    with _listen(project, options.port) as server, contextlib.suppress(KeyboardInterrupt):
        print(f"Serving {project.html_dir} at http://{LOOPBACK}:{server.server_port}/ (Ctrl-C stops)", flush=True)
        server.serve_forever()
    return ExitCode.OK


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


def _listen(project: Project, port: int | None) -> ThreadingHTTPServer:
    handler = functools.partial(_QuietHandler, directory=str(project.html_dir))
    try:
        return ThreadingHTTPServer((LOOPBACK, USUAL_PORT if port is None else port), handler)
    except (OSError, OverflowError) as error:
        if port is None:
            return _listen(project, 0)
        raise TrackerError(f"cannot listen on port {port}: {error}. Choose another with --port") from error
