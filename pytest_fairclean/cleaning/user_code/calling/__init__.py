"""Calling a function of any shape, and reading what it returns."""
