"""A whole repository as a system, and its code as it was at a git ref."""
