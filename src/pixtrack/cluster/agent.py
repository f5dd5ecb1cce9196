"""The process that does a machine's tasks for one run. Usage: python -m pixtrack.cluster.agent CHANNEL_FD LIFELINE_FD

A Dask worker cannot do them itself. It is a daemon, it has threads, and it would lose its builds between tasks.
"""

import contextlib
import getpass
import hashlib
import os
import signal
import sys
import tempfile
import threading
import traceback
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path

import filelock

from pixtrack.asvlink.builds import locked_build_dir
from pixtrack.cluster.tasks import Host
from pixtrack.errors import TrackerError
from pixtrack.report.terminal import Progress
from pixtrack.vcs import packs


def serve(channel: Connection) -> None:
    """Each reply is a result, or the exception that took its place."""
    machine, folder, copy, first = channel.recv()
    # While one run has the machine, another waits.
    name = hashlib.sha256(machine.encode()).hexdigest()[:12]
    lock = filelock.FileLock(Path(tempfile.gettempdir(), f"pixtrack-{getpass.getuser()}-{name}.lock"))
    with _replying_errors(channel), lock:
        project = copy.unpack(folder, first)
        with locked_build_dir(project) as build_dir:
            host = Host(project, [copy.environment], build_dir, Progress(), copy.upgrade)
            _ = host.builds  # A machine that cannot make the environment gets no task.
            channel.send(None)
            while True:
                received, work = channel.recv()
                with _replying_errors(channel):
                    packs.unpack(received, project.repo_dir)
                    channel.send(work(host))


@contextlib.contextmanager
def _replying_errors(channel: Connection) -> Iterator[None]:
    try:
        yield
    except (TrackerError, OSError) as error:
        channel.send(error)
    except EOFError:
        raise
    except Exception:
        channel.send(TrackerError(traceback.format_exc()))


def _interrupt_when_closed(lifeline: int) -> None:
    os.read(lifeline, 1)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)


def main(channel: int, lifeline: int) -> None:
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, signal.default_int_handler)
    for descriptor in channel, lifeline:
        os.set_inheritable(descriptor, False)
    with contextlib.suppress(KeyboardInterrupt, EOFError, ConnectionError):
        threading.Thread(target=_interrupt_when_closed, args=[lifeline], daemon=True).start()
        serve(Connection(channel))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
