"""Inner products of chosen rows of plain float32 matrices, which need no padding or alignment."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from itemrec_assets.models.kernels.jit import kernel
from itemrec_assets.models.kernels.rows import prefetch
from itemrec_assets.models.kernels.vector import (
    FLOAT,
    INT,
    LANES,
    PIECE,
    Vector,
    broadcast,
    splat,
    total,
)

AHEAD = 8  # rows


@intrinsic
def lanes_at(_: Any, array: Any, start: Any, count: Any) -> Any:
    """lanes_at(array, start, count): 16 floats of a contiguous array, zeros after `count`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        pointer = builder.bitcast(builder.gep(data, [values[1]]), PIECE.as_pointer())
        limit = broadcast(builder, builder.sitofp(values[2], FLOAT))
        mask = builder.fcmp_ordered("<", PIECE(list(map(float, range(LANES)))), limit)
        kind = ir.FunctionType(PIECE, [pointer.type, INT, mask.type, PIECE])
        load = cgutils.get_or_insert_function(builder.module, kind, "llvm.masked.load.v16f32.p0")
        return cgutils.pack_array(
            builder, [builder.call(load, [pointer, INT(4), mask, PIECE(None)])]
        )

    return Vector(LANES)(array, start, count), emit


@kernel
def dense_dots(
    queries: np.ndarray, rows: np.ndarray, table: np.ndarray, others: np.ndarray, out: np.ndarray
) -> None:
    """out[i, j] = queries[rows[i]] . table[others[i, j]], over as many factors as a query has."""
    width, stride, upcoming = queries.shape[1], table.shape[1], others.reshape(-1)
    whole = width - width % LANES
    for i in range(len(rows)):
        query = rows[i] * width
        for k in range(0, width + LANES - 1, LANES):
            prefetch(queries, rows[min(i + AHEAD, len(rows) - 1)] * width + k)
        for j in range(others.shape[1]):
            later = upcoming[min(i * others.shape[1] + j + AHEAD, len(upcoming) - 1)] * stride
            other, products = others[i, j] * stride, splat(0)
            for k in range(0, whole, LANES):
                prefetch(table, later + k)
                products += lanes_at(queries, query + k, LANES) * lanes_at(table, other + k, LANES)
            prefetch(table, later + whole)
            prefetch(table, later + width - 1)
            tail = lanes_at(queries, query + whole, width - whole)
            out[i, j] = total(products + tail * lanes_at(table, other + whole, width - whole))
