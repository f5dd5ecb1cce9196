"""What `pixtrack init` writes into a repository, from what it reads there."""
