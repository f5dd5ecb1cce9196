"""pixtrack's own files, and the branch that keeps them."""
