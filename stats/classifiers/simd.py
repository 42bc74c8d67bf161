"""Sixteen floats that numba treats as one number, so that one loop solves sixteen problems.

numba does not vectorise loops this short by itself. LLVM maps the type to whatever vector
registers the processor has. No operations are fused, so every processor gives the same bits and a
reviewer can reproduce a permutation test exactly. Nothing here checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANE_COUNT = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANE_COUNT)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="turnlens.Lanes")


_lanes: Any = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _define_intrinsic(define: Callable[..., Any]) -> Any:
    """Apply numba's `intrinsic`, untyped, since its callers omit the first argument."""
    return intrinsic(define)


def _get_row_pointer(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Get the address of row `args[1]` of the C-order float32 array `args[0]`, of shape [n, LANE_COUNT]."""
    array = context.make_array(signature.args[0])(context, builder, args[0])
    return builder.gep(builder.bitcast(array.data, _VECTOR.as_pointer()), [args[1]])


@_define_intrinsic
def load_row(typing: Any, array: Any, row: Any) -> Any:
    """Load `array[row]`."""

    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_get_row_pointer(context, builder, signature, args), align=4)

    return _lanes(array, types.intp), generate_code


@_define_intrinsic
def store_row(typing: Any, array: Any, row: Any, value: Any) -> Any:
    """Store `value` in `array[row]`."""

    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _get_row_pointer(context, builder, signature, args), align=4)

    return types.void(array, types.intp, _lanes), generate_code


@_define_intrinsic
def broadcast_scalar(typing: Any, number: Any) -> Any:
    """Copy `number` to every lane."""

    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), args[0], cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANE_COUNT)(None))

    return _lanes(types.float32), generate_code


@_define_intrinsic
def select_where_positive(typing: Any, condition: Any, value: Any) -> Any:
    """Select `value` in the lanes where `condition` is above 0, and 0 in the others."""

    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", args[0], _VECTOR(None)), args[1], _VECTOR(None))

    return _lanes(_lanes, _lanes), generate_code


@_define_intrinsic
def has_positive_lane(typing: Any, condition: Any) -> Any:
    """Check whether any lane is above 0."""

    def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", args[0], _VECTOR(None)), ir.IntType(LANE_COUNT))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(_lanes), generate_code


def _define_arithmetic(instruction: str, *operators: Callable[..., Any]) -> None:
    @_define_intrinsic
    def apply_instruction(typing: Any, left: Any, right: Any) -> Any:
        def generate_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(*args)

        return _lanes(_lanes, _lanes), generate_code

    def select_implementation(left, right):  # noqa: ANN001, ANN202 (numba compares this signature with the lambda's)
        return (lambda left, right: apply_instruction(left, right)) if left == right == _lanes else None

    for python_operator in operators:
        overload(python_operator)(select_implementation)


_define_arithmetic("fadd", operator.add, operator.iadd)
_define_arithmetic("fsub", operator.sub, operator.isub)
_define_arithmetic("fmul", operator.mul)
_define_arithmetic("fdiv", operator.truediv)
