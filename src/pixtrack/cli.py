"""The entry point: runs a command, and turns whatever stops it into a message and an exit code."""

import signal
import sys
import traceback
from collections.abc import Sequence

from pixtrack import requirements
from pixtrack.errors import TrackerError, describe
from pixtrack.model.exit_code import ExitCode
from pixtrack.report.text import printable_lines
from pixtrack.vcs.environ import leave_hook


def main(argv: Sequence[str] | None = None) -> int:
    leave_hook()
    # A cancelled job cleans up as after Ctrl-C.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return _execute(argv)
    except (TrackerError, OSError) as error:
        print(printable_lines(f"pixtrack: {describe(error)}"), file=sys.stderr)
        return ExitCode.FAILURE
    except KeyboardInterrupt:
        print("pixtrack: interrupted", file=sys.stderr)
        return ExitCode.INTERRUPTED
    except Exception:
        traceback.print_exc()  # Python would exit with 1, which means a regression.
        return ExitCode.FAILURE
    finally:
        signal.signal(signal.SIGTERM, previous)


def _execute(argv: Sequence[str] | None) -> int:
    try:
        from pixtrack.commands import registry  # Here, because it needs the dependencies.

        command, options = registry.parse(argv)
        return command.execute(options)
    except ModuleNotFoundError as error:
        if advice := requirements.advice():
            raise TrackerError(advice) from error
        raise
