"""This package holds the scikit-learn estimators and the code that they share."""
