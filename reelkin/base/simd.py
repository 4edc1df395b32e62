"""A value of 32 floats that a kernel keeps in the processor's vector registers.

A loop over a short row spends most of its time starting, checking for overlap and storing its sums. Arithmetic on
`Lanes` has none of that, and compiles sooner. LLVM splits it into whatever registers the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any, Protocol, Self

import numba.extending
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from reelkin.base.arrays import Floats

WIDTH = 32

_extending: Any = numba.extending  # its annotations leave out what is used here
_cgutils: Any = cgutils
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)


class Lanes(Protocol):
    """Arithmetic goes lane by lane. A number may stand on the right."""

    def __add__(self, other: Self | float) -> Self: ...
    def __sub__(self, other: Self | float) -> Self: ...
    def __mul__(self, other: Self | float) -> Self: ...
    def __truediv__(self, other: Self | float) -> Self: ...


def column_blocks(table: Floats) -> Floats:
    """Shape (blocks, rows, `WIDTH`): a table of any width as tables that `load` reads, the last padded with zeros."""
    padded = np.pad(table, ((0, 0), (0, -table.shape[1] % WIDTH)))
    return np.ascontiguousarray(padded.reshape(len(table), -1, WIDTH).swapaxes(0, 1))


class _LanesType(types.Type):
    pass


_LANES = _LanesType("Lanes")
_extending.register_model(_LanesType)(lambda models, kind: _extending.models.PrimitiveModel(models, kind, _FLOATS))


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _LANES:
        return value
    first = builder.insert_element(_FLOATS(None), context.cast(builder, value, kind, types.float32), cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, WIDTH)(None))


def _define(instruction: str, *operators: Any) -> None:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        right = _as_lanes(context, builder, values[1], signature.args[1])
        return getattr(builder, instruction)(values[0], right, flags=["contract"])

    for each in operators:
        _extending.type_callable(each)(lambda _context: lambda left, _right: _LANES if left == _LANES else None)
        _extending.lower_builtin(each, _LanesType, types.Any)(emit)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul)
_define("fdiv", operator.truediv)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    table, row = signature.args[:2]
    if table.dtype != types.float32 or table.layout != "C":
        raise TypeError(f"lanes are read from contiguous float32, not from {table}")
    start = builder.bitcast(context.make_array(table)(context, builder, values[0]).data, _FLOATS.as_pointer())
    return builder.gep(start, [context.cast(builder, values[1], row, types.intp)])


def _load(_typing: Any, table: Any, row: Any) -> Any:
    return _LANES(table, row), lambda context, builder, *call: builder.load(_address(context, builder, *call), align=4)


def _store(_typing: Any, table: Any, row: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return types.void(table, row, lanes), emit


def _filled(_typing: Any, number: Any) -> Any:
    return _LANES(number), lambda context, builder, _signature, values: _as_lanes(context, builder, values[0], number)


def _dot(_typing: Any, left: Any, right: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        shape = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _FLOATS])
        add_up = _cgutils.get_or_insert_function(builder.module, shape, f"llvm.vector.reduce.fadd.v{WIDTH}f32")
        return builder.call(add_up, [ir.FloatType()(-0.0), builder.fmul(*values)], fastmath=["reassoc"])

    return types.float32(left, right), emit


def _where_positive(_typing: Any, gate: Any, lanes: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", values[0], _FLOATS(None)), values[1], _FLOATS(None))

    return _LANES(gate, lanes), emit


# These work only inside a kernel. A table is read as rows of `WIDTH` floats, with no check of bounds.
load: Callable[[Floats, int], Lanes] = _extending.intrinsic(_load)
store: Callable[[Floats, int, Lanes], None] = _extending.intrinsic(_store)
filled: Callable[[float], Lanes] = _extending.intrinsic(_filled)
dot: Callable[[Lanes, Lanes], float] = _extending.intrinsic(_dot)
# The second where the first is above 0, and 0 elsewhere.
where_positive: Callable[[Lanes, Lanes], Lanes] = _extending.intrinsic(_where_positive)
