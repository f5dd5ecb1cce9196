"""A performance tracker for any asv project."""
