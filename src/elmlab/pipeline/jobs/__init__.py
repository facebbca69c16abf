"""The kinds of job that any study may have, a file each."""
