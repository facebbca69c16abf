"""Bring what earlier releases stored to today's format, so that the rest of elmlab knows one format only.

Only the loaders import this package, and an import contract lists them. Each module here works on plain data. What
cannot be translated without changing a prediction is a class in `frozen/`, behind the interface of a live one.
"""
