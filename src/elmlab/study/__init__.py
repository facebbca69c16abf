"""These modules define a study: its config, task, metrics, splits and methods."""
