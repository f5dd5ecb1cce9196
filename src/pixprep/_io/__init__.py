"""Opens and decodes files. A bad one raises a ValueError that names it."""
