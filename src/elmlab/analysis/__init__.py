"""Turn result rows into statistics, verdicts, tables, figures and the report. Nothing here fits a model."""
