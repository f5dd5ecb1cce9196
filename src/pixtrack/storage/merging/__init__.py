"""Merges two results folders, case by case and ledger row by ledger row. docs/formats.md has the rules."""

from pixtrack.storage.merging.folders import UNSHARED, Merged, corrupt, files_of, merge, merge_into

__all__ = ["UNSHARED", "Merged", "corrupt", "files_of", "merge", "merge_into"]
