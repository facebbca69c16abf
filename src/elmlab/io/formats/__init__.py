"""Each module reads one file format, into a `Grid` if the table has yet to be found in it, or else a `RawTable`."""
