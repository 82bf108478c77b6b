"""Word a run for the person who signs its report, and who reads no code."""
