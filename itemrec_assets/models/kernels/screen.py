"""Approximate inner products in 16-bit integers, which x86 multiplies twice as fast as floats.

Queries are scaled to LENGTH and rounded; items likewise, all by the scale of the longest.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from itemrec_assets.models.kernels.jit import kernel
from itemrec_assets.models.kernels.rows import Rows
from itemrec_assets.models.kernels.vector import (
    INT,
    INTS,
    LANES,
    broadcast,
    even_and_odd,
    wide_registers,
)

LENGTH = 32_000
"""Coordinates then fit in 16 bits, and inner products in 32."""
SHORTS = ir.VectorType(ir.IntType(16), 2 * LANES)
PRODUCTS = ir.VectorType(INT, 2 * LANES)


TILE, PANEL = 6, 64 if wide_registers() else 16
"""Queries and items scored at once: their sums fill three quarters of the registers."""


def error_bound(factors: int) -> int:
    """How far a screened score can be from the scaled float32 one.

    Rounding moves a vector by at most sqrt(factors) / 2. The rest covers the float32 sum.
    """
    return math.ceil(LENGTH * (math.sqrt(factors) + 1) + 5 * factors)


def rounded(vectors: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Rows of int32, each two int16 coordinates."""
    count, factors = vectors.shape
    shorts = np.zeros((count, factors + factors % 2), np.int16)
    scales = np.full(count, LENGTH / np.where(lengths > 0, lengths, 1))
    round_into(shorts, np.ascontiguousarray(vectors, np.float32), scales)
    return shorts.view(np.int32)


@kernel
def round_into(shorts: np.ndarray, vectors: np.ndarray, scales: np.ndarray) -> None:
    for i in range(len(vectors)):
        for j in range(vectors.shape[1]):
            shorts[i, j] = np.int32(np.rint(vectors[i, j] * scales[i]))


def empty_panels(items: int, factors: int) -> np.ndarray:
    """Panels x pairs of factors x PANEL items, aligned to cache lines."""
    shape = -(-items // PANEL), -(-factors // 2), PANEL
    return Rows(shape[0] * shape[1], PANEL).array.view(np.int32).reshape(shape)


def pair_products(builder: Any, a: Any, b: Any) -> Any:
    """Lane i is a[2i] b[2i] + a[2i + 1] b[2i + 1], which LLVM knows as one instruction."""
    products = builder.mul(*(builder.sext(builder.bitcast(x, SHORTS), PRODUCTS) for x in (a, b)))
    return builder.add(*even_and_odd(builder, products, products))


@intrinsic
def screen_tile(
    _: Any, queries: Any, asking: Any, panel: Any, bars: Any, scores: Any, passed: Any
) -> Any:
    """Score the TILE queries in `asking` against a panel, into `scores` (TILE x PANEL).

    Bit j of passed[i] tells whether scores[i, j] is above that query's bar. All arrays are
    contiguous.
    """
    kinds = queries, asking, panel, bars, scores, passed
    cells = [(i, j) for i in range(TILE) for j in range(0, PANEL, LANES)]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        queries, asking, panel, bars, scores, passed = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(kinds, values, strict=True)
        )
        depth = builder.extract_value(panel.shape, 0)
        long = depth.type

        def at(array: Any, offset: Any, kind: Any = None) -> Any:
            pointer = builder.gep(array.data, [offset], inbounds=True)
            return builder.bitcast(pointer, kind.as_pointer()) if kind else pointer

        rows = [builder.sext(builder.load(at(asking, long(i))), long) for i in range(TILE)]
        sums = {cell: cgutils.alloca_once_value(builder, INTS(None)) for cell in cells}
        with cgutils.for_range(builder, depth) as loop:
            for (i, j), summed in sums.items():
                query = at(queries, builder.add(builder.mul(depth, rows[i]), loop.index))
                items = at(panel, builder.add(builder.mul(loop.index, long(PANEL)), long(j)), INTS)
                products = pair_products(
                    builder, broadcast(builder, builder.load(query)), builder.load(items, align=4)
                )
                builder.store(builder.add(builder.load(summed), products), summed)
        bits = [long(0)] * TILE
        for (i, j), summed in sums.items():
            score, bar = builder.load(summed), broadcast(builder, builder.load(at(bars, rows[i])))
            builder.store(score, at(scores, long(i * PANEL + j), INTS), align=4)
            above = builder.bitcast(builder.icmp_signed(">", score, bar), ir.IntType(LANES))
            bits[i] = builder.or_(bits[i], builder.shl(builder.zext(above, long), long(j)))
        for i in range(TILE):
            builder.store(bits[i], at(passed, long(i)))
        return context.get_dummy_value()

    return types.none(*kinds), emit


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.int64(types.int64), emit
