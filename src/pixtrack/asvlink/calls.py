"""Calls into asv without its console output and with its errors as ours, and lends its runner to the workers."""

import contextlib
import io
import logging
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

import asv_runner
from asv import util

from pixtrack.errors import BuildError, TrackerError, last_lines


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage().strip())


@contextlib.contextmanager
def calling_asv(
    folder: Path, doing: str, error: type[TrackerError] = TrackerError, *, quiet: bool = True
) -> Iterator[list[str]]:
    """Runs in `folder`, against which asv resolves a config's paths. Yields asv's warnings as they come."""
    collector = _Collector()
    logging.getLogger().addHandler(collector)
    try:
        with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO() if quiet else sys.stdout):
            yield collector.messages
    except util.ProcessError as cause:
        output = last_lines(f"{cause.stdout or ''}\n{cause.stderr or ''}")
        raise error(f"could not {doing}: {cause}\n{output}") from cause
    except util.UserError as cause:
        if isinstance(cause.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        details = last_lines("\n".join(collector.messages))
        raise error(f"could not {doing}: {cause}\n{details}".strip()) from cause
    finally:
        logging.getLogger().removeHandler(collector)


def run_tool(
    command: Sequence[str],
    doing: str,
    *,
    cwd: Path,
    environ: Mapping[str, str],
    timeout: float | None,
    codes: Collection[int] | None = (0,),
) -> tuple[str, str]:
    """Its output and its errors. It is stopped, with all that it started, after `timeout` seconds of silence."""
    with calling_asv(cwd, doing, BuildError):
        try:
            output, errors, _ = util.check_output(
                list(command), codes, timeout, dots=False, display_error=False, return_stderr=True, env=environ
            )
        except FileNotFoundError as error:
            raise BuildError(f"could not {doing}: there is no program {command[0]}") from error
    return output, errors


def runner_folder(scratch: Path) -> Path:
    """A folder that holds only our own asv_runner, which an environment may lack or have in another version."""
    link = scratch / "runner" / "asv_runner"
    if not link.exists():
        link.parent.mkdir(parents=True)
        link.symlink_to(Path(asv_runner.__file__).parent)
    return link.parent
