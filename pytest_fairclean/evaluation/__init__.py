"""Splits, parallel fits and the cache. The product is per-row predictions."""
