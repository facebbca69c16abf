"""Optimisers. They know nothing of ELMs, and evaluate a whole generation in one call."""
