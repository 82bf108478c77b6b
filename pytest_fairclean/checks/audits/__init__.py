"""The results of auditing rows, with no model."""
