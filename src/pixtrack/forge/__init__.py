"""GitHub: its API, and the pull requests and comments behind it."""
