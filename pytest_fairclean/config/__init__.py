"""Checks that are written in TOML, as calls of the package's public names."""
