"""Running a detector on a whole table, for an audit."""
