"""Rules by which some columns determine another: finding them, checking them, and voting."""
