"""These modules serve only the AutoELMs that earlier releases stored."""
