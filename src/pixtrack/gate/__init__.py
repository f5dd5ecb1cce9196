"""Is the head slower than the base? Prepares the two, and judges each case."""
