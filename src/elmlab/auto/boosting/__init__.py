"""Gradient-boosted oblivious trees follow the jumps and thresholds that a kernel smooths over."""
