"""Compute exp(-r) for r >= 0 as a power of two times a polynomial, which vectorises, unlike the C library's exp."""

import numpy as np

from elmlab.common.compiled import compiled

_LOG2_E = 1.4426950408889634
_LN2 = 0.6931471805599453
_FARTHEST = 25  # Beyond it a kernel's values are negligible, and their products denormal and slow.
_ROUNDER = 1.5 * 2.0**52  # Adding it rounds to an integer, left in the low bits.

# A plain Python float would turn the single-precision loop into a double-precision one.
_SINGLE_LOG2_E = np.float32(_LOG2_E)
_SINGLE_FARTHEST = np.float32(_FARTHEST)
_HALF = np.float32(0.5)
_ONE = np.float32(1)

# The coefficients of the Taylor series of 2^x.
_C1, _C2, _C3, _C4, _C5, _C6 = np.cumprod(_LN2 / np.arange(1, 7)).astype(np.float32)

# This polynomial is within 1e-10 of 2^x on [-1/2, 1/2].
_NEAREST = np.polynomial.Chebyshev.interpolate(np.exp2, 7, [-0.5, 0.5]).convert(kind=np.polynomial.Polynomial)
_P0, _P1, _P2, _P3, _P4, _P5, _P6, _P7 = _NEAREST.coef.tolist()


@compiled()
def decay(r: np.float32) -> np.float32:
    """Return exp(-r) in single precision."""
    exponent = -_SINGLE_LOG2_E * (r if r < _SINGLE_FARTHEST else _SINGLE_FARTHEST)
    whole = np.floor(exponent + _HALF)
    x = exponent - whole
    # A power of two is the float whose exponent field holds the power plus the bias.
    power_of_two = np.int32((np.int32(whole) + 127) << 23).view(np.float32)
    return power_of_two * (_ONE + x * (_C1 + x * (_C2 + x * (_C3 + x * (_C4 + x * (_C5 + x * _C6))))))


@compiled()
def precise_decay(r: float) -> float:
    """Return exp(-r) to ten digits."""
    exponent = -_LOG2_E * (r if r < 2 * _FARTHEST else 2 * _FARTHEST)
    shifted = exponent + _ROUNDER
    x = exponent - (shifted - _ROUNDER)
    power_of_two = np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)

    # The two halves of the polynomial do not wait for each other (Estrin's scheme).
    square = x * x
    low = _P0 + _P1 * x + square * (_P2 + _P3 * x)
    high = _P4 + _P5 * x + square * (_P6 + _P7 * x)
    return float(power_of_two * (low + square * square * high))
