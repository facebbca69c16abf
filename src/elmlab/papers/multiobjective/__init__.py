"""Multi-objective selection of an ELM (Wang, Zhu and Sun)."""
