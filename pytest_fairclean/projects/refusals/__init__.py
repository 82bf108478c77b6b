"""Set-ups that would pass whatever the change does, and how each is found."""
