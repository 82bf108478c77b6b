"""Scratch copies of a work tree or a commit. Nothing here changes the repository."""
