"""Temporary folders, and the mirror of the working folder in which the team's code runs."""
