"""These shortcuts give the results of `core.ridge` in less time, or else hand over to it.

They alone may use Numba's internals, and only `core.shortcuts` imports them.
"""
