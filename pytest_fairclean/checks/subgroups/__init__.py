"""Finding the people whom errors or a change hit hardest, though nobody named them."""
