"""This package fits models to tables, stores them in files, and presents them as scikit-learn estimators."""
