"""Renderings of plain-data records. Nothing here computes a statistic."""
