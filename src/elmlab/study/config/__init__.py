"""These modules read the config's files, check them and resolve their names."""
