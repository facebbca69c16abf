"""Model files: a fitted estimator with the encoding of its table."""
