"""pixtrack serve: show the site to this machine only."""

import contextlib
import functools
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from pixtrack.asvlink.project import Project
from pixtrack.commands.options import ProjectOptions, option
from pixtrack.errors import TrackerError
from pixtrack.model.exit_code import ExitCode

SUMMARY = "serve the site on the loopback address"

LOOPBACK = "127.0.0.1"
USUAL_PORT = 8080


class Options(ProjectOptions):
    port: int | None = option("PORT", "default: 8080, or any free port if that is taken", type=int)


def execute(options: Options) -> ExitCode:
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
