"""`from_git`: objects that stand in for code which runs in the copy of a ref."""
