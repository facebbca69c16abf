"""These modules read one cell as people write it: as text, a number, a date or a time."""
