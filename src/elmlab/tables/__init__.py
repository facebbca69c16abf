"""This package holds the typed table, and all type inference.

A file or a DataFrame is first a `RawTable` of cells. `UntypedTable` names its columns, and types them into a `Table`.
A `Schema` types new rows as the training rows were typed.
"""
