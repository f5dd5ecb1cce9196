"""The published site: plain data in, static files out. Nothing here measures."""
