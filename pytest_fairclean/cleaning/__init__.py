"""Detectors, repairs, and the adapters that run a team's own code."""
