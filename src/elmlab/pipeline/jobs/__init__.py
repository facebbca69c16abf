"""These modules define the kinds of job that any study may have."""
