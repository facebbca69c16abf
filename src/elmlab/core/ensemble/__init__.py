"""These modules weigh the members of a committee."""
