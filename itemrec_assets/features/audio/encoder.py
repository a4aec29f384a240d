"""The trained network, from a track's audio features to a direction in the listening space."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from itemrec_assets.project.directions import Floats, unit
from itemrec_assets.project.tables import SOUND

SOURCES = (SOUND.name, "descriptors")
"""The columns that may describe a track's audio. Each gets a network of its own."""
ROWS_AT_ONCE = 8192


@dataclass(frozen=True)
class Encoder:
    """A linear map of the standardised features, plus what rectified hidden layers add to it."""

    quantiles: Floats
    """Features x knots: some of each feature's values, in order."""
    levels: Floats
    """What those become, so that a feature is about normal whatever its scale, skew or outliers."""
    direct: Floats
    layers: tuple[Floats, ...]
    """Inputs x outputs, with the bias as a last row."""
    tags: NDArray[np.str_]
    tag_vectors: Floats
    """In the same space: the nearer to a track's direction, the better the tag fits it."""

    def standardised(self, features: Floats) -> Floats:
        """A gap counts as typical."""
        columns = list(map(np.interp, features.T, self.quantiles, self.levels, strict=True))
        return np.nan_to_num(np.stack(columns, axis=1, dtype=np.float32))

    def forward(self, given: Floats) -> tuple[Floats, list[Floats]]:
        """From standardised features to the outputs, and each layer's input."""
        inputs = [given]
        for layer in self.layers[:-1]:
            inputs.append(np.maximum(inputs[-1] @ layer[:-1] + layer[-1], 0))
        return given @ self.direct + inputs[-1] @ self.layers[-1][:-1] + self.layers[-1][-1], inputs

    def encode(self, features: Floats) -> Floats:
        """A unit vector for each row."""
        blocks = np.array_split(features, 1 + len(features) // ROWS_AT_ONCE)
        return np.vstack([unit(self.forward(self.standardised(block))[0]) for block in blocks])

    def save(self, file: Path) -> None:
        fields = self.quantiles, self.levels, self.direct, self.tags, self.tag_vectors
        np.savez(file, *fields, *self.layers, allow_pickle=False)

    @classmethod
    def load(cls, file: Path) -> Encoder:
        with np.load(file) as stored:
            quantiles, levels, direct, tags, tag_vectors, *layers = stored.values()
        return cls(quantiles, levels, direct, tuple(layers), tags, tag_vectors)


type Encoders = dict[str, Encoder]
"""By source. Empty for a project with no audio."""


def save_encoders(encoders: Encoders, folder: Path) -> None:
    for source, encoder in encoders.items():
        encoder.save(folder / f"network-{source}.npz")


def load_encoders(folder: Path) -> Encoders:
    files = {source: folder / f"network-{source}.npz" for source in SOURCES}
    return {source: Encoder.load(file) for source, file in files.items() if file.exists()}
