"""The audio embedding in a version: each track's direction by its sound, and the network."""

from pathlib import Path

import numpy as np

from itemrec_assets.features.audio.encoder import SOURCES, Encoders, load_encoders, save_encoders
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.extras import require_extra
from itemrec_assets.project.tables import SOUND
from itemrec_assets.serving.arrays import NONE, Floats, Mask, Numbers, mapped, save
from itemrec_assets.serving.cells import Cells, write_cells

AUDIO = "audio"
"""The folder in a version, and the embedding's name in the search index."""


class Audio:
    def __init__(self, folder: Path) -> None:
        self.encoders = load_encoders(folder)
        self.cells = Cells(folder)
        self._vectors: Floats = mapped(folder, "vectors")
        self._rows: Numbers = mapped(folder, "rows")
        self._has_file: Mask = mapped(folder, "has_file")
        self.known: Mask = self._rows != NONE
        """The tracks that have a file or descriptors."""

    @classmethod
    def of_version(cls, version: Path) -> Audio | None:
        return cls(version / AUDIO) if (version / AUDIO).exists() else None

    def direction(self, track: int) -> Floats:
        return self._vectors[self._rows[track]]

    def source(self, track: int) -> str:
        """That of the network which gave a known track its direction."""
        return SOURCES[0] if self._has_file[track] and SOURCES[0] in self.encoders else SOURCES[1]

    def cosines(self, tracks: Numbers, direction: Floats) -> Floats:
        """-1 for a track that has no audio."""
        rows = self._rows[tracks]
        many = 3 * len(rows) > len(self._vectors)
        products = (self._vectors @ direction)[rows] if many else self._vectors[rows] @ direction
        return np.where(rows == NONE, np.float32(-1), products)

    def hear(self, file: Path) -> Floats:
        """The direction of any audio file."""
        if SOUND.name not in self.encoders:
            raise ItemrecError(
                "This model has learned from descriptors, and cannot hear a file. Set audio.folder"
                " to a folder that holds some dozens of the well-played tracks, and run again."
            )
        if not file.is_file():
            raise ItemrecError(f"There is no file {file}. Check the path.")
        require_extra("audio")
        from itemrec_assets.features.audio.decoding import Unusable, decode
        from itemrec_assets.features.audio.pooling import pooled

        try:
            features = pooled(decode(file).samples)
        except Unusable as fault:
            raise ItemrecError(f"{file} {fault}. Give another file.") from None
        return self.encoders[SOUND.name].encode(features[None])[0]


def write_audio(version: Path, vectors: Floats, has_file: Mask, encoders: Encoders) -> Numbers:
    """`vectors` has zeros for a track with no audio. Returns each track's cells."""
    folder, known = version / AUDIO, np.asarray(vectors.any(axis=1))
    rows = np.where(known, known.cumsum() - 1, NONE).astype(np.int32)
    folder.mkdir()
    save_encoders(encoders, folder)
    save(folder, "vectors", vectors[known])
    save(folder, "rows", rows)
    save(folder, "has_file", has_file)
    write_cells(folder, vectors, known)
    return Cells(folder).of_tracks
