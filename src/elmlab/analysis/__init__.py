"""From result rows to statistics, verdicts, tables, figures and the report. Never fits."""
