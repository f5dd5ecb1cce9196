"""Where did the time go? Profiles two builds in turns, and ranks functions by their change in own time."""
