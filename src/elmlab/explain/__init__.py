"""How good a fitted model is, and what it depends on: the estimate of `elmlab fit`, and its page."""
