"""A float32 matrix whose rows are whole cache lines, and whose width kernels know as a constant.

Inside a kernel, `rows[i]` reads or writes row i as one vector, `rows[i, j]` one number, and
`width_of(rows)` is the constant. A kernel is compiled once for each width. No index is checked, and
none may be negative.
"""

import operator
from itertools import batched
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_builtin,
    models,
    register_model,
    type_callable,
    typeof_impl,
    unbox,
)

from itemrec_assets.models.kernels.vector import (
    FLOAT,
    INT,
    LANES,
    PIECE,
    Vector,
    add,
    even_and_odd,
    split,
    tree,
)

LINE = 64
"""Bytes in a cache line, and in 16 lanes."""


def padded(columns: int) -> int:
    return max(1, -(-columns // LANES)) * LANES


class Rows:
    """Zeros, `count` by `columns` rounded up to a multiple of 16. Python sees them as `.array`."""

    def __init__(self, count: int, columns: int) -> None:
        self.width = padded(columns)
        memory = np.zeros(count * self.width + LANES, np.float32)
        start = -memory.ctypes.data % LINE // memory.itemsize
        self.array = memory[start : start + count * self.width].reshape(count, self.width)

    @classmethod
    def of(cls, matrix: np.ndarray) -> Rows:
        rows = cls(*matrix.shape)
        rows.array[:, : matrix.shape[1]] = matrix
        return rows

    @classmethod
    def over(cls, array: np.ndarray) -> Rows:
        """With no copy, from what was once the `.array` of others."""
        rows = cls(0, array.shape[1])
        rows.array = array
        return rows

    @property
    def address(self) -> int:
        return self.array.ctypes.data


class RowsType(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Rows{width}")


@register_model(RowsType)
class RowsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: RowsType) -> None:
        super().__init__(manager, kind, FLOAT.as_pointer())


@typeof_impl.register(Rows)
def type_of_rows(rows: Rows, _: Any) -> RowsType:
    return RowsType(rows.width)


@unbox(RowsType)
def unbox_rows(kind: RowsType, rows: Any, c: Any) -> NativeValue:
    address = c.pyapi.object_getattr_string(rows, "address")
    pointer = c.builder.bitcast(c.pyapi.long_as_voidptr(address), FLOAT.as_pointer())
    c.pyapi.decref(address)
    return NativeValue(pointer, is_error=c.pyapi.c_api_error())


def locate(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    """The address of (rows, row), (rows, row, column) or (rows, (row, column))."""
    indices = list(zip(values[1:], kinds[1:], strict=True))
    if isinstance(kinds[1], types.BaseTuple):
        indices = list(zip(cgutils.unpack_tuple(builder, values[1]), kinds[1], strict=True))
    pointer = values[0]
    for (index, kind), stride in zip(indices, (kinds[0].width, 1), strict=False):
        index = context.cast(builder, index, kind, types.int64)
        pointer = builder.gep(pointer, [builder.mul(index, index.type(stride))], inbounds=True)
    return pointer


def piece_at(builder: Any, pointer: Any, piece: int) -> Any:
    return builder.bitcast(builder.gep(pointer, [INT(piece * LANES)]), PIECE.as_pointer())


def read(builder: Any, pointer: Any, pieces: int) -> list[Any]:
    return [builder.load(piece_at(builder, pointer, i), align=4) for i in range(pieces)]


def emit_load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    pointer = locate(context, builder, signature.args, values)
    if isinstance(signature.return_type, Vector):
        return cgutils.pack_array(builder, read(builder, pointer, signature.return_type.pieces))
    return builder.load(pointer)


def emit_store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    pointer, kind = locate(context, builder, signature.args[:-1], values[:-1]), signature.args[-1]
    if isinstance(kind, Vector):
        for i, piece in enumerate(split(builder, values[-1])):
            builder.store(piece, piece_at(builder, pointer, i), align=4)
    else:
        builder.store(context.cast(builder, values[-1], kind, types.float32), pointer)
    return context.get_dummy_value()


def element(rows: Any, index: Any) -> Any:
    if not isinstance(rows, RowsType):
        return None
    return Vector(rows.width) if isinstance(index, types.Integer) else types.float32


def assignment(rows: Any, index: Any, value: Any) -> Any:
    given = types.float32 if isinstance(value, types.Number) else value
    return types.none if element(rows, index) == given else None


type_callable(operator.getitem)(lambda _: element)
type_callable(operator.setitem)(lambda _: assignment)
for index_kind in types.Integer, types.BaseTuple:
    lower_builtin(operator.getitem, RowsType, index_kind)(emit_load)
    lower_builtin(operator.setitem, RowsType, index_kind, types.Any)(emit_store)


@intrinsic(prefer_literal=True)
def load(_: Any, rows: Any, row: Any, column: Any, width: Any) -> Any:
    """load(rows, row, column, width): part of a row, for a constant multiple of 16 as width."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = signature.return_type(*signature.args[:-1])
        return emit_load(context, builder, place, values[:-1])

    if not isinstance(width, types.IntegerLiteral):
        return None
    return Vector(width.literal_value)(rows, row, column, width), emit


@intrinsic
def width_of(_: Any, rows: Any) -> Any:
    """width_of(rows): the padded width, which the compiler sees as a constant."""
    return types.int64(rows), lambda context, *_: context.get_constant(types.int64, rows.width)


@intrinsic
def zero_row(_: Any, rows: Any) -> Any:
    """zero_row(rows): a vector of zeros, as wide as the rows."""
    kind = Vector(rows.width)
    return kind(rows), lambda context, *_: context.get_constant_null(kind)


@intrinsic
def totals(_: Any, rows: Any, first: Any) -> Any:
    """totals(rows, first): lane i is the total of row first + i, for rows that are 16 wide.

    With `partial_dot` it finishes 16 inner products for the price of four.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def add_neighbours(a: Any, b: Any) -> Any:
            return add(builder, *even_and_odd(builder, a, b))

        pieces = read(builder, locate(context, builder, signature.args, values), LANES)
        return cgutils.pack_array(builder, [tree(add_neighbours, pieces)])

    return (Vector(LANES)(rows, first), emit) if rows.width == LANES else None


@intrinsic
def transpose(_: Any, source: Any, corner: Any, target: Any, place: Any) -> Any:
    """transpose(source, (i, j), target, (k, l)): copy 16 x 16 numbers, with rows as columns."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def lines(at: int) -> list[Any]:
            kinds = signature.args[at : at + 2]
            first = locate(context, builder, kinds, values[at : at + 2])
            return [piece_at(builder, first, i * kinds[0].width // LANES) for i in range(LANES)]

        pieces = [builder.load(line, align=4) for line in lines(0)]
        for _ in range(LANES.bit_length() - 1):  # each turns the bits of a number's place by one
            halves = [even_and_odd(builder, *two) for two in batched(pieces, 2, strict=True)]
            pieces = [half[side] for side in (0, 1) for half in halves]
        for piece, line in zip(pieces, lines(2), strict=True):
            builder.store(piece, line, align=4)
        return context.get_dummy_value()

    return types.none(source, corner, target, place), emit


@intrinsic
def prefetch(_: Any, source: Any, index: Any) -> Any:
    """prefetch(source, i): start fetching row i of `Rows`, or element i of a flat array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if isinstance(source, RowsType):
            start, lines = locate(context, builder, signature.args, values), source.width // LANES
        else:
            data = context.make_array(source)(context, builder, values[0]).data
            offset = context.cast(builder, values[1], index, types.int64)
            start, lines = builder.gep(data, [offset]), 1
        start = builder.bitcast(start, cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, INT, INT, INT])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for line in range(lines):  # to read, into every level of cache, as data
            builder.call(fetch, [builder.gep(start, [INT(line * LINE)]), INT(0), INT(3), INT(1)])
        return context.get_dummy_value()

    return types.none(source, index), emit
