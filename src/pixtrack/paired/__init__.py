"""Measures builds in live processes that take turns, so that both meet the same machine."""
