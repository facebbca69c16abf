"""From a source file to a typed table, and from there to numbers."""
