"""Which rows train, which are tested, and how often."""
