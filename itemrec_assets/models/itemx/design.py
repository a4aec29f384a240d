"""The features that a track's vector is the sum of: the track itself, and its side information."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from itemrec_assets.features.encoding import Features
from itemrec_assets.features.groups import GROUPS
from itemrec_assets.interactions.training import Training
from itemrec_assets.models.itemx.evidence import Floats
from itemrec_assets.models.kernels.cosine import BATCH, fill_randomly
from itemrec_assets.project.errors import ItemrecError

OWN_WEIGHT = 0.6


@dataclass(frozen=True)
class Design:
    matrix: sparse.csr_array
    """Tracks x features."""
    names: pl.Series
    identifies: NDArray[np.bool_]
    heard: NDArray[np.bool_]
    """The features of tracks that are trained on."""
    shared: int
    """This many come first, because the average batch holds each of them twice or more."""

    @classmethod
    def of(cls, training: Training, groups: Sequence[str], mass: Floats) -> "Design":
        if unknown := sorted(set(groups) - set(GROUPS)):
            raise ItemrecError(
                f"itemx has no group of features named {unknown[0]!r}."
                f" Choose from {', '.join(GROUPS)}."
            )
        parts = {name: group.encode(training) for name, group in GROUPS.items() if name in groups}
        kinds = [(GROUPS[name].weight, GROUPS[name].identifies) for name in parts]
        heard = np.flatnonzero(mass)
        own = sparse.eye_array(len(training), dtype=np.float32, format="csc")[:, heard]
        parts["track"] = Features(own.tocsr(), training.tracks["track_id"][heard])
        sizes = [len(part.names) for part in parts.values()]
        weights, identifies = (
            np.repeat(values, sizes) for values in zip(*kinds, (OWN_WEIGHT, False), strict=True)
        )

        matrix, names = Features.join(parts, len(training))
        uses = mass @ (matrix != 0)
        shared = uses * BATCH > mass.sum(dtype=np.float64)
        order = np.argsort(~shared, kind="stable")
        matrix.data *= weights.astype(np.float32)[matrix.indices]
        matrix.indices = np.argsort(order).astype(np.int32)[matrix.indices]
        matrix.has_sorted_indices = False
        return cls(matrix, names[order], identifies[order], uses[order] > 0, int(shared.sum()))


def scatter(out: Floats, names: pl.Series, lengths: NDArray[np.floating], seed: int) -> None:
    """Random rows that go by name, so that no row depends on what else is in the catalogue."""
    fill_randomly(out, names.hash(seed).to_numpy(writable=True), lengths.astype(np.float32))
