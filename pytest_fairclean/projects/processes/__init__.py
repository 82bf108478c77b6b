"""Processes that run in a copy: what they are given, their surroundings, and their end."""
