"""This package reads and writes the files of tables. `reading.py` chooses among the formats."""
