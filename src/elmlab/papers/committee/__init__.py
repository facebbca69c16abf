"""The regularized committee of ELMs (Escandell-Montero et al., 2012)."""
