"""These modules rebuild the paper on the regularized committee of ELMs (Escandell-Montero et al., 2012)."""
