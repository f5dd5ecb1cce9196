"""One module for each command, listed in registry.py."""
