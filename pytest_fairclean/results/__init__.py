"""The public calls, what they return, and the assertions on it."""
