"""Shows plain data to people. Nothing here measures."""
