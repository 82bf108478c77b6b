"""What a team may have left unsaid, and the readings that try each answer."""
