"""These modules decide each column's type from its cells, and from the other columns."""
