"""These modules define a study: its config, methods and conditions, and the rows that each run gives a method."""
