"""One scikit-learn estimator a file."""
