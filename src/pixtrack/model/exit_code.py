"""What a command tells the shell."""

import enum


class ExitCode(enum.IntEnum):
    """Where several apply, the highest wins."""

    OK = 0
    REGRESSION = 1
    FAILURE = 2  # of a build or a benchmark, or bad usage
    INTERRUPTED = 130
