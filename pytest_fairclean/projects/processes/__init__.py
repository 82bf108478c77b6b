"""Processes that run in a copy: their surroundings, and their end."""
