"""Divides a suite among jobs that never talk to each other, and joins their reports."""
