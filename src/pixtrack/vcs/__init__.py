"""What the tracker asks of git."""
