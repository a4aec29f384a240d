"""The network's forward pass in one loop, on tiles of pairs that stay in the first-level cache."""

from typing import Any

import numpy as np

from itemrec_assets.models.kernels.jit import inlined, kernel
from itemrec_assets.models.kernels.rows import Rows, padded, prefetch, zero_row
from itemrec_assets.models.kernels.screen import PANEL
from itemrec_assets.models.kernels.vector import LANES
from itemrec_assets.models.ranking.loops import Floats, Offsets


def logits_through(direct: Floats, layers: tuple[Floats, ...], signals: Floats) -> Floats:
    """Of each column of `signals`. It does not depend on the other columns, to the last bit."""
    sizes = np.array([len(signals), *(len(layer) for layer in layers)])
    weights = np.zeros((len(layers), padded(sizes.max()), sizes.max() + 1), np.float32)
    for stored, layer in zip(weights, layers, strict=True):
        stored[: layer.shape[0], : layer.shape[1]] = layer
    tiles = Rows(weights.shape[1], PANEL), Rows(weights.shape[1], PANEL)
    logits = np.empty(signals.shape[1], np.float32)
    signals = np.ascontiguousarray(signals, np.float32)
    _forward(signals, direct.astype(np.float32), weights, sizes, tiles, logits)
    return logits


@inlined
def _weighted_sum(weights: Floats, inputs: int, tile: Any) -> Any:
    total = zero_row(tile) + weights[inputs]
    for k in range(inputs):
        total += tile[k] * weights[k]
    return total


@inlined
def _rectified(weights: Floats, inputs: int, outputs: int, tile: Any, out: Any) -> None:
    """Four outputs at a time, whose sums stay in registers."""
    for first in range(0, outputs, 4):
        p, q, r, s = weights[first], weights[first + 1], weights[first + 2], weights[first + 3]
        zero = zero_row(tile)
        a, b, c, d = zero + p[inputs], zero + q[inputs], zero + r[inputs], zero + s[inputs]
        for k in range(inputs):
            given = tile[k]
            a, b, c, d = a + given * p[k], b + given * q[k], c + given * r[k], d + given * s[k]
        out[first], out[first + 1] = max(a, 0), max(b, 0)
        out[first + 2], out[first + 3] = max(c, 0), max(d, 0)


@kernel
def _forward(
    signals: Floats, direct: Floats, weights: Floats, sizes: Offsets, tiles: Any, logits: Floats
) -> None:
    tile, other = tiles
    for first in range(0, len(logits), PANEL):
        for k in range(len(signals)):
            for ahead in range(PANEL, 2 * PANEL, LANES):
                prefetch(signals, k * len(logits) + first + ahead)
            some = signals[k, first : first + PANEL]
            for j in range(len(some)):
                tile[k, j] = some[j]
        total = _weighted_sum(direct, len(signals), tile)
        for layer in range(len(weights) - 1):
            _rectified(weights[layer], sizes[layer], sizes[layer + 1], tile, other)
            tile, other = other, tile
        if len(weights):
            total += _weighted_sum(weights[-1, 0], sizes[-2], tile)
        tile[0] = total
        for j in range(min(PANEL, len(logits) - first)):
            logits[first + j] = tile[0, j]
