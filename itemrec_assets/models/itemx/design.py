"""The features that a track's vector is the sum of: the track itself, and its side information."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from itemrec_assets.features.encoding import Features
from itemrec_assets.features.groups import GROUPS, Group
from itemrec_assets.interactions.training import Mask, Training
from itemrec_assets.models.itemx.evidence import Floats
from itemrec_assets.models.kernels.cosine import BATCH, fill_randomly
from itemrec_assets.project.errors import ItemrecError

OWN_WEIGHT = 0.55
OWN = "track"
# In training, a track's creator and its own row explain most of what its tags would. So the tags
# and the like count for more in a track that has nothing else to go by.
STRANGER_GAIN = 4


@dataclass(frozen=True)
class Design:
    matrix: sparse.csr_array
    """Tracks x features."""
    names: pl.Series
    identifies: Mask
    heard: Mask
    """The features of tracks that are trained on."""
    shared: int
    """This many come first, because the average batch holds each of them twice or more."""
    centred: int
    """With those, this many are spread over the catalogue, as a tag is and an album is not."""

    @classmethod
    def of(cls, training: Training, groups: Sequence[str], mass: Floats) -> Design:
        chosen = _chosen(groups)
        parts = {name: group.encode(training) for name, group in chosen.items()}
        parts[OWN] = _own_features(training, mass > 0)
        matrix, names = Features.join(parts, len(training))
        sizes = [len(part.names) for part in parts.values()]
        weights = np.repeat([*(group.weight for group in chosen.values()), OWN_WEIGHT], sizes)
        identifies = np.repeat([*(group.identifies for group in chosen.values()), False], sizes)
        describes = np.repeat([*(not group.identifies for group in chosen.values()), False], sizes)

        uses = mass @ (matrix != 0)
        shared = uses * BATCH > mass[mass > 0].sum()
        centred = shared | describes
        order = np.lexsort((~centred, ~shared))
        values = matrix.data.astype(np.float32) * weights.astype(np.float32)[matrix.indices]
        strangers = (mass == 0) & (matrix @ (identifies & (uses > 0)) == 0)
        alone = np.repeat(strangers, np.diff(matrix.indptr)) & describes[matrix.indices]
        values[alone] *= STRANGER_GAIN
        columns = np.argsort(order).astype(np.int32)[matrix.indices]
        return cls(
            sparse.csr_array((values, columns, matrix.indptr), shape=matrix.shape),
            names[order],
            identifies[order],
            uses[order] > 0,
            int(shared.sum()),
            int(centred.sum()),
        )


def _chosen(names: Sequence[str]) -> dict[str, Group]:
    if unknown := sorted(set(names) - set(GROUPS)):
        raise ItemrecError(
            f"itemx has no group of features named {unknown[0]!r}. Choose from {', '.join(GROUPS)}."
        )
    return {name: group for name, group in GROUPS.items() if name in names}


def _own_features(training: Training, heard: Mask) -> Features:
    matrix = sparse.eye_array(len(training), dtype=np.float32, format="csr")[:, heard]
    return Features(matrix, training.tracks["track_id"].filter(heard))


def scatter(out: Floats, names: pl.Series, lengths: NDArray[np.floating], seed: int) -> None:
    """Random rows that go by name, so that no row depends on what else is in the catalogue."""
    fill_randomly(out, names.hash(seed).to_numpy(writable=True), lengths.astype(np.float32))
