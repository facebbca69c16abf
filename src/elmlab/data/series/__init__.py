"""A time series becomes a table to learn from: `steps.py` counts its time in steps, and `history.py` takes the lags."""
