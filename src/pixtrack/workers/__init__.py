"""Scripts that run inside the measured environment, on the standard library and asv_runner alone."""
