"""How a column's cells are read as numbers, dates or categories, and written back."""
