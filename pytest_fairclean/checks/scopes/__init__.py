"""Judging at several thresholds, or among people who are alike."""
