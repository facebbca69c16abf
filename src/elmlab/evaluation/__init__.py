"""Judge predictions on rows that a fit has not seen. A study, tuning and the estimate of `elmlab fit` all do it here.

`splits` and `folds` choose the rows, which become a `Part` on each side. A `Task` asks a model for its predictions,
and a `Baseline` gives those that ignore the inputs. `Units` scores either by a `Metric`. `held_out` runs these steps
over folds, for `tuning` and for the estimate, and `statistics` compares the scores of methods.
"""
