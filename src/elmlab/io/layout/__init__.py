"""These modules find the table in a sheet or in delimited text, between its title and its footer."""
