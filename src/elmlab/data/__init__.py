"""A data set is a table whose columns have roles. This package fetches it, checks it and encodes it as a matrix."""
