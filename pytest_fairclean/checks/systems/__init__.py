"""The results of comparing and assessing systems."""
