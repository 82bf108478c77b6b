"""What is compared: systems as users describe them, and as they are run."""
