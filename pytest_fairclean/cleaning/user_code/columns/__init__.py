"""Which column of a result is which, and what an added one is made from."""
