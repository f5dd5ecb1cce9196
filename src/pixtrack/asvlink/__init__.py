"""Every use of asv, whose internals have no stable API. Besides this, only the plugin and the workers import it."""
