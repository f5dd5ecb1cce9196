"""Works out which cases a change can reach, so that only those are timed."""
