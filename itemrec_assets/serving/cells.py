"""The approximate index: k-means cells over the tracks' directions, with each track in two."""

from pathlib import Path

import numpy as np

from itemrec_assets.project.directions import learn_centres, unit
from itemrec_assets.serving.arrays import NONE, Floats, Groups, Mask, Numbers, mapped, save

CELLS_A_TRACK = 2
MOST_CELLS = 4000  # reached at four million tracks, beyond which the work is linear
BLOCK = 1024


class Cells:
    def __init__(self, folder: Path) -> None:
        self.centres: Floats = mapped(folder, "cell_centres")
        self.of_tracks: Numbers = mapped(folder, "track_cells")
        """Tracks x CELLS_A_TRACK."""
        self._tracks = Groups(folder, "cell_tracks")

    def __len__(self) -> int:
        """The number of tracks that are in cells."""
        return len(self._tracks.members) // CELLS_A_TRACK

    def _best(self, query: Floats, tracks: int) -> Numbers:
        """The cells nearest to a vector, nearest first: enough to hold so many entries."""
        order = np.argsort(-(self.centres @ query))
        held = np.diff(self._tracks.offsets)[order].cumsum()
        return order[: held.searchsorted(tracks) + 1]

    def near(self, query: Floats, tracks: int, also: Numbers | None = None) -> Numbers:
        """The tracks in the best cells and in `also`, each once, in order of number."""
        parts = [self._tracks[cell] for cell in self._best(query, tracks).tolist()]
        found = np.sort(np.concatenate(parts if also is None else [*parts, also]))
        return found[np.append(True, found[1:] != found[:-1])]


def write_cells(folder: Path, vectors: Floats, known: Mask | None = None) -> None:
    """A track that `known` leaves out is in no cell."""
    of_tracks = np.full((len(vectors), CELLS_A_TRACK), NONE, np.int32)
    tracks = np.arange(len(vectors)) if known is None else np.flatnonzero(known)
    count = max(1, min(len(tracks), round(2 * len(tracks) ** 0.5), MOST_CELLS))
    centres = learn_centres(vectors if known is None else vectors[known], count)
    blocks = (vectors[tracks[start : start + BLOCK]] for start in range(0, len(tracks), BLOCK))
    cells = np.concatenate([_two_cells(unit(block), centres) for block in blocks]).astype(np.int32)
    of_tracks[tracks] = cells
    save(folder, "cell_centres", centres)
    save(folder, "track_cells", of_tracks)
    Groups.write(folder, "cell_tracks", cells.ravel(), tracks.repeat(CELLS_A_TRACK), len(centres))


def _two_cells(directions: Floats, centres: Floats) -> Numbers:
    closeness = directions @ centres.T
    first = closeness.argmax(axis=1)
    closeness[np.arange(len(first)), first] = -np.inf
    return np.stack([first, closeness.argmax(axis=1)], axis=1)
