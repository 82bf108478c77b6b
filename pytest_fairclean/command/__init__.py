"""The `fairclean` command."""
