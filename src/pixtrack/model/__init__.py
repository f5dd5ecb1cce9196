"""The plain data that the other folders pass to each other. Nothing here reads a file or starts a process."""
