"""Estimate how good a fitted model is and what it depends on, for `elmlab fit` and its page."""
