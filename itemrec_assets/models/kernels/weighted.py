"""Weighted sums of rows: a few rows of a matrix product, with the sums held in registers.

A row of 150 factors is wider than all of AVX2's registers. Summed whole, it would go through memory
at every term, so the columns are taken in strips that fit.
"""

from itertools import batched
from math import ceil
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from itemrec_assets.models.kernels.rows import piece_at
from itemrec_assets.models.kernels.vector import (
    PIECE,
    Vector,
    add,
    broadcast,
    multiply,
    wide_registers,
)

PIECES_HELD = 24 if wide_registers() else 6
"""Three quarters of the registers, in vectors of 16 lanes."""


@intrinsic
def weighted_sums(
    _: Any, rows: Any, first: Any, count: Any, weights: Any, starts: Any, step: Any
) -> Any:
    """For each of the tuple `starts`, the sum of w[start + k * step] * rows[first + k], k < count.

    w is all the numbers of `weights`, row after row.
    """
    kind = Vector(rows.width)
    result = types.UniTuple(kind, len(starts))
    strips = ceil(kind.pieces / (PIECES_HELD // len(starts)))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rows, first, count, weights, starts, step = values
        starts, long = cgutils.unpack_tuple(builder, starts), first.type
        sums: list[list[Any]] = [[] for _ in starts]
        for strip in batched(range(kind.pieces), ceil(kind.pieces / strips), strict=False):
            held = [[cgutils.alloca_once_value(builder, PIECE(None)) for _ in strip] for _ in sums]
            with cgutils.for_range(builder, count) as loop:
                row = builder.mul(builder.add(first, loop.index), long(kind.width))
                row, along = builder.gep(rows, [row]), builder.mul(loop.index, step)
                places = (builder.gep(weights, [builder.add(start, along)]) for start in starts)
                factors = [broadcast(builder, builder.load(place)) for place in places]
                for column, piece in enumerate(strip):
                    term = builder.load(piece_at(builder, row, piece), align=4)
                    for factor, cells in zip(factors, held, strict=True):
                        product, cell = multiply(builder, factor, term), cells[column]
                        builder.store(add(builder, builder.load(cell), product), cell)
            for pieces, cells in zip(sums, held, strict=True):
                pieces += map(builder.load, cells)
        return context.make_tuple(builder, result, [cgutils.pack_array(builder, s) for s in sums])

    long = types.int64
    return result(rows, long, long, weights, types.UniTuple(long, len(starts)), long), emit
