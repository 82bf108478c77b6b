"""Records as sentences and tables."""
