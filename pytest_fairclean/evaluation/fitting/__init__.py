"""What a model gets of a cleaned table."""
