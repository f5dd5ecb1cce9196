"""What a project needs in order to run, and the tools that install it. Nothing here knows of asv."""
