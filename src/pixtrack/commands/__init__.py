"""One module for each subcommand. Each returns its exit code."""
