"""The built-in encoding and the classifiers that are trained on each side."""
