"""What knows the internals of asv, which have no stable API. So do the plugin, the workers and site/asv_*.py."""
