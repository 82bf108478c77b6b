"""What each column and row is for: label, feature, identifier, person or holdout."""
