"""The Gaussian-process members learn a kernel's metric, and solve local experts with it."""
