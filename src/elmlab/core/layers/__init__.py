"""A layer turns inputs into the hidden outputs H."""
