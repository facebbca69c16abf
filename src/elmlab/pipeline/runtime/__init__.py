"""These modules start, isolate and end the processes of a run. None of them affects a result."""
