"""The typed records from which every message and report is rendered."""
