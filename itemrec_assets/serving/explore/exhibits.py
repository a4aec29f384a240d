"""What a version stores for the page alone. Any part may be absent."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from itemrec_assets.project.directions import unit
from itemrec_assets.serving.arrays import Floats, Groups, Numbers, Texts, mapped, save

EXHIBITS = "page"
MAP, TOGETHER, AUDIO = "map", "together", "audio"
RIVALS = ("svd", "impl", "item", "itemc")

type Places = NDArray[Any]
"""Points of the plane, as complex64."""


class Map:
    def __init__(self, folder: Path) -> None:
        self.tracks: Numbers = mapped(folder, "tracks")
        """Most listened first."""
        self.ids = Texts(folder, "ids")
        self.places: Places = mapped(folder, "places")

    @staticmethod
    def write(folder: Path, tracks: Numbers, ids: list[str], places: Places) -> None:
        save(folder, "tracks", tracks.astype(np.int32))
        Texts.write(folder, "ids", ids)
        save(folder, "places", places.astype(np.complex64))

    def in_unit_square(self) -> Places:
        places = self.places - complex(self.places.real.min(), self.places.imag.min())
        return places / (max(places.real.max(), places.imag.max()) or 1)


class Together:
    """How often two tracks were heard close together. A pair is kept under its lower track."""

    def __init__(self, folder: Path) -> None:
        self._partners, self._counts = Groups(folder, "partners"), mapped(folder, "counts")

    @staticmethod
    def write(folder: Path, lower: Numbers, higher: Numbers, counts: Numbers, tracks: int) -> None:
        """The pairs must be sorted."""
        Groups.write(folder, "partners", lower, higher, tracks)
        save(folder, "counts", counts.astype(np.int32))

    def count(self, track: int, other: int) -> int:
        lower, higher = sorted((track, other))
        found = np.flatnonzero(self._partners[lower] == higher)
        return int(self._counts[self._partners.offsets[lower] + found].sum())


class Rival:
    """Another model's directions for some tracks, at a byte a factor."""

    def __init__(self, folder: Path) -> None:
        self.tracks: Numbers = mapped(folder, "tracks")
        self._codes = mapped(folder, "codes")

    @staticmethod
    def write(folder: Path, tracks: Numbers, vectors: Floats) -> None:
        largest = np.abs(vectors).max(axis=1, keepdims=True).clip(np.finfo(np.float32).tiny)
        save(folder, "tracks", tracks.astype(np.int32))
        save(folder, "codes", np.round(vectors / largest * 127).astype(np.int8))

    def cosines(self, seed: int) -> Floats | None:
        """With each of its tracks. None if the seed is not one of them."""
        if not len(row := np.flatnonzero(self.tracks == seed)):
            return None
        directions = unit(self._codes.astype(np.float32))
        return directions @ directions[row[0]]


class AudioFiles(Texts):
    """Each track's path, which is empty if it has no file."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, AUDIO)


def write_audio_files(version: Path, paths: Iterable[str | None]) -> None:
    Texts.write(new_part(version, AUDIO), AUDIO, (path or "" for path in paths))


class Exhibits:
    def __init__(self, version: Path) -> None:
        def opened[Part](name: str, read: Callable[[Path], Part]) -> Part | None:
            folder = version / EXHIBITS / name
            return read(folder) if folder.is_dir() else None

        self.map = opened(MAP, Map)
        self.together = opened(TOGETHER, Together)
        self.audio = opened(AUDIO, AudioFiles)
        self.rivals = {name: rival for name in RIVALS if (rival := opened(name, Rival))}


def new_part(version: Path, name: str) -> Path:
    """An empty folder for one part, in a version that is being written."""
    folder = version / EXHIBITS / name
    folder.mkdir(parents=True)
    return folder
