"""Models for tables: fitting one, its file, and its face in Python."""
