"""The only modules that know asv's internals, which have no stable API."""
