"""Give compiled loops a processor's vector of floats (SIMD) as a value.

The vector's elements, or lanes, hold the same step of different small problems.

The compiler vectorises a plain loop, but it will not keep a block of sums in registers while it does. Loops that need
that use `load` and `store` on arrays whose last axis has `LANES` values (`SINGLE_LANES` for float32), and + - * / and
the functions below in between. Indices are not checked. None of these can be called outside a compiled loop.
"""

import operator
import os
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.core.typing.templates import ConcreteTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

_CPU_FEATURES = os.environ.get("NUMBA_CPU_FEATURES") or get_host_cpu_features()
LANES = 8 if "+avx512f" in _CPU_FEATURES else 4  # float64 values in 512 or 256 bits
SINGLE_LANES = 2 * LANES
_VECTORS = {
    types.float64: ir.VectorType(ir.DoubleType(), LANES),
    types.float32: ir.VectorType(ir.FloatType(), SINGLE_LANES),
}
_ALIGNMENT = 4  # of any array of floats
_intrinsic: Any = intrinsic  # Its type would have callers pass the first argument, which Numba supplies.


class _Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({_VECTORS[dtype].count} x {dtype})")


_LANES_OF = {dtype: _Lanes(dtype) for dtype in _VECTORS}


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes_type: _Lanes) -> None:
        super().__init__(manager, lanes_type, _VECTORS[lanes_type.dtype])


def _spread(builder: Any, vector: Any, number: Any) -> Any:
    first = builder.insert_element(vector(ir.Undefined), number, cgutils.int32_t(0))
    all_from_lane_zero = ir.VectorType(cgutils.int32_t, vector.count)(None)
    return builder.shuffle_vector(first, first, all_from_lane_zero)


def _address(context: Any, builder: Any, array_type: Any, array: Any, i: Any, j: Any) -> Any:
    """Return a pointer to array[i, j], or to its first entry if the array has further axes."""
    further_indices = [cgutils.intp_t(0)] * (array_type.ndim - 2)
    array_struct = context.make_array(array_type)(context, builder, array)
    return cgutils.get_item_pointer(context, builder, array_type, array_struct, [i, j, *further_indices])


@_intrinsic
def spread(_: Any, number: Any) -> Any:
    """Return a vector with the number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _spread(builder, _VECTORS[number], *arguments)

    return _LANES_OF[number](number), generate


@_intrinsic
def load(_: Any, array: Any, i: Any, j: Any) -> Any:
    """Return array[i, j] as a vector. If the array has no further axis, that one number fills every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, array, *arguments)
        vector = _VECTORS[array.dtype]
        if array.ndim == 2:
            return _spread(builder, vector, builder.load(address))
        return builder.load(builder.bitcast(address, vector.as_pointer()), align=_ALIGNMENT)

    return _LANES_OF[array.dtype](array, types.intp, types.intp), generate


@_intrinsic
def store(_: Any, array: Any, i: Any, j: Any, value: Any) -> Any:
    """Write a vector into array[i, j], whose last axis is the lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        *array_and_indices, stored = arguments
        address = _address(context, builder, array, *array_and_indices)
        builder.store(stored, builder.bitcast(address, _VECTORS[array.dtype].as_pointer()), align=_ALIGNMENT)

    return types.none(array, types.intp, types.intp, _LANES_OF[array.dtype]), generate


def _llvm_function(function: str, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = _VECTORS[value.dtype]
        name = f"llvm.{function}.v{vector.count}f{value.dtype.bitwidth}"
        declared = cgutils.get_or_insert_function(builder.module, ir.FunctionType(vector, [vector]), name)
        return builder.call(declared, arguments)

    return value(value), generate


@_intrinsic
def sqrt(_: Any, value: Any) -> Any:
    return _llvm_function("sqrt", value)


@_intrinsic
def absolute(_: Any, value: Any) -> Any:
    return _llvm_function("fabs", value)


@_intrinsic
def if_unequal(_: Any, first: Any, second: Any, value: Any) -> Any:
    """Return the value in the lanes where the first two vectors differ, and zero in the others."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right, where_unequal = arguments
        zeros = _VECTORS[value.dtype](None)
        return builder.select(builder.fcmp_unordered("!=", left, right), where_unequal, zeros)

    return value(first, second, value), generate


class _Arithmetic(ConcreteTemplate):
    cases = tuple(lanes(lanes, lanes) for lanes in _LANES_OF.values())


def _define(python_operator: Any, instruction: str) -> None:
    """Make an operator on two vectors compile to this LLVM instruction."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=["contract"])  # A product and a sum may be fused.

    infer_global(python_operator)(_Arithmetic)
    lower_builtin(python_operator, _Lanes, _Lanes)(generate)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
