"""Vectors laid out for a search: in cells, as the screen reads them and as exact scoring does."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from itemrec_assets.models.kernels.rows import Rows, padded
from itemrec_assets.models.kernels.screen import PANEL, empty_panels, rounded
from itemrec_assets.models.kernels.shortlist import Exact
from itemrec_assets.models.kernels.threads import map_threads, spans

type Items = NDArray[np.integer]
type Fetch = Callable[[Items], NDArray[np.float32]]
"""Gives some items' vectors, so that no caller need copy them all."""

SLOTS_A_TASK = 16 * PANEL


class Packed(NamedTuple):
    panels: NDArray[np.int32]
    exact: Exact
    items: NDArray[np.int32]
    """The item in each slot. Every cell starts a panel, so some slots between cells are unused."""
    cells: NDArray[np.int64]
    """Each one's first slot, and the slot after its last."""

    @classmethod
    def of(cls, fetch: Fetch, cells: Sequence[Items], longest: float, threads: int) -> Packed:
        """`cells` holds an item at least, and no vector is longer than `longest`."""
        sizes = np.array([len(cell) for cell in cells], np.int64)
        room = -(-sizes // PANEL) * PANEL
        firsts = room.cumsum() - room
        items = np.concatenate(list(map(np.resize, cells, room, strict=True))).astype(np.int32)
        factors = fetch(items[:1]).shape[1]
        panels, exact = empty_panels(len(items), factors), Exact.empty(len(items), factors)

        def fill(span: slice) -> None:
            vectors = fetch(items[span])
            some = rounded(vectors, np.array([longest])).reshape(-1, PANEL, panels.shape[1])
            panels[span.start // PANEL :][: len(some)] = some.transpose(0, 2, 1)
            exact.fill(span, vectors)

        map_threads(fill, spans(len(items), SLOTS_A_TASK), threads)
        return cls(panels, exact, items, np.stack([firsts, firsts + sizes], axis=1))

    def save(self, folder: Path) -> None:
        for name, array in (self._asdict() | {"exact": self.exact.rows.array}).items():
            np.save(folder / f"packed-{name}.npy", array)

    @classmethod
    def load(cls, folder: Path) -> Packed:
        """Mapped, so that processes share one copy."""
        panels, exact, items, cells = (
            np.asarray(np.load(folder / f"packed-{name}.npy", mmap_mode="c"))
            for name in cls._fields
        )
        pieces = len(exact) // len(items)
        return cls(panels, Exact(Rows.over(exact), pieces, len(items)), items, cells)


def packed_bytes(items: int, factors: int) -> int:
    """A tenth more than the vectors take, for the unused slots."""
    return items * (4 * padded(factors) + 2 * factors + 4) * 11 // 10
