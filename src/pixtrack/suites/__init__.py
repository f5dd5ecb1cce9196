"""What a suite needs that was not written for asv."""
