"""Errors that the command shows as a message, with exit code 2."""


class TrackerError(Exception):
    """Something that the user can put right. The message says what, and how."""


class BuildError(TrackerError):
    """A commit did not build or install."""
