"""Which row of a function's result is which person's."""
