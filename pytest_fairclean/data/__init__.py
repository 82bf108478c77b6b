"""Datasets: reading, normalising, and who belongs to which group."""
