"""Whole rows as values inside a kernel, so that a running sum stays in the processor's registers.

A loop over columns of unknown number spends most of a short row on its start and its remainder. Here the
width is part of a table's type, and a kernel is compiled once for each width.
"""

import operator
from collections.abc import Callable, Iterable
from functools import partial, reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from kgzoo.compute.kernels.compiling import FAST_MATH

LANES = 16
"""The floats of a cache line, and of the widest register."""
_FLOAT, _INTEGER, _FLAGS = ir.FloatType(), ir.IntType(32), sorted(FAST_MATH)


def by_rows(table: np.ndarray) -> np.ndarray:
    """A view of a float32 [N, d] table as N rows, for `load`, `store` and `fetch`."""
    return table.view([("row", np.float32, table.shape[1:])]).reshape(len(table))


class Vector(types.Type):
    """Vectors can be added, subtracted and multiplied, also by a float32 that stands on the left."""

    def __init__(self, width: int) -> None:
        super().__init__(f"Vector({width})")
        # LLVM would take a piece apart float by float unless its length is a power of two.
        lengths = [LANES] * (width // LANES) + [length for length in (8, 4, 2, 1) if width & length]
        self.pieces = [ir.VectorType(_FLOAT, length) for length in lengths]


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.LiteralStructType(vector.pieces))


@intrinsic
def load(typing_context: Any, table: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        addresses = _addresses(context, builder, signature, arguments)
        return _joined(builder, (builder.load(address, align=4) for address in addresses))

    return _row_of(table)(table, index), emit


@intrinsic
def store(typing_context: Any, table: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        addresses = _addresses(context, builder, signature, arguments)
        for piece, address in zip(_pieces(builder, arguments[2]), addresses, strict=True):
            builder.store(piece, address, align=4)

    return types.void(table, index, _row_of(table)), emit


@intrinsic
def fetch(typing_context: Any, table: Any, index: Any) -> Any:
    """Start to bring a row into the cache."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        for_reading, keep_near, is_data = map(_INTEGER, (0, 3, 1))
        for address in _addresses(context, builder, signature, arguments):
            line = builder.bitcast(address, cgutils.voidptr_t)
            _call(builder, "llvm.prefetch.p0", ir.VoidType(), line, for_reading, keep_near, is_data)

    return types.void(table, index), emit


@intrinsic
def zeros(typing_context: Any, table: Any) -> Any:
    """As wide as the table's rows."""
    return _row_of(table)(table), lambda context, *_: context.get_constant_null(_row_of(table))


@intrinsic
def total(typing_context: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pieces, result = _pieces(builder, arguments[0]), _FLOAT(0)
        for length in sorted({piece.type.count for piece in pieces}):
            alike = (piece for piece in pieces if piece.type.count == length)
            summed = reduce(partial(builder.fadd, flags=_FLAGS), alike)
            name = f"llvm.vector.reduce.fadd.v{length}f32"
            result = _call(builder, name, _FLOAT, result, summed, fastmath=_FLAGS)
        return result

    return types.float32(vector), emit


def _row_of(table: Any) -> Vector:
    return Vector(table.dtype.size // 4)


def _addresses(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """Of the pieces of the row that the first two arguments, a table and an index, stand for."""
    table = context.make_array(signature.args[0])(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    row = builder.bitcast(builder.gep(table.data, [index]), _FLOAT.as_pointer())
    addresses, column = [], 0
    for piece in _row_of(signature.args[0]).pieces:
        addresses.append(builder.bitcast(builder.gep(row, [_INTEGER(column)]), piece.as_pointer()))
        column += piece.count
    return addresses


def _pieces(builder: Any, vector: Any) -> list[Any]:
    return [builder.extract_value(vector, place) for place in range(len(vector.type.elements))]


def _joined(builder: Any, pieces: Iterable[Any]) -> Any:
    return cgutils.make_anonymous_struct(builder, list(pieces))


def _repeated(builder: Any, number: Any, piece: Any) -> Any:
    first = builder.insert_element(piece(None), number, _INTEGER(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INTEGER, piece.count)(None))


def _call(builder: Any, name: str, result: Any, *arguments: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments, **options)


def _define(instruction: str, *operators: Callable) -> None:
    @intrinsic
    def apply(typing_context: Any, first: Any, second: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            if isinstance(first, Vector):
                left = _pieces(builder, arguments[0])
            else:
                left = [_repeated(builder, arguments[0], piece) for piece in second.pieces]
            work = partial(getattr(builder, instruction), flags=_FLAGS)
            return _joined(builder, map(work, left, _pieces(builder, arguments[1])))

        return second(second if isinstance(first, Vector) else types.float32, second), emit

    def implement(first: Any, second: Any) -> Any:
        return (lambda first, second: apply(first, second)) if isinstance(second, Vector) else None

    for overloaded in operators:
        overload(overloaded, strict=False, inline="always")(implement)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul)
