"""These modules rebuild the paper on the multi-objective selection of an ELM (Wang, Zhu and Sun)."""
