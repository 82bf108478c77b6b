"""Rates, intervals and verdicts, as pure functions of arrays."""
