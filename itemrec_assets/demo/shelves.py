"""The catalogue arranged for browsing: picks a track near another, weighted by appeal."""

import numpy as np
import polars as pl

from itemrec_assets.demo.clock import DAY, START
from itemrec_assets.demo.runs import Runs

LEVELS = ("album", "discography", "circle", "sub_genre", "genre", "podcast")
"""Ever wider shelves around a track. The widest is all the music, or all the podcasts."""

type Reach = tuple[float, float, float, float, float, float]
"""The chance of picking from each of the LEVELS."""


class Shelves:
    """Tracks are known by their row in the catalogue, where each shelf is one range of rows."""

    def __init__(self, catalogue: pl.DataFrame) -> None:
        self.ids = catalogue["track_id"]
        self.duration = catalogue["duration_ms"].to_numpy()
        self.energy = catalogue["energy"].to_numpy()
        self.released = (catalogue["release_date"].to_numpy() - START).astype(np.int64) * DAY
        self.first_podcast = int((~catalogue["podcast"]).sum())

        appeal = catalogue["appeal"].to_numpy()
        levels = [Runs.of(catalogue[name].rle_id().cast(pl.Int64).to_numpy()) for name in LEVELS]
        albums = levels[0]
        self.album_first = albums.first[albums.owner]
        self.album_size = albums.sizes[albums.owner]

        # Each track holds as many consecutive tickets as it has appeal.
        self._tickets = np.cumsum(appeal)
        starts = self._tickets - appeal
        self._first_ticket = np.stack([starts[s.first][s.owner] for s in levels], axis=1)
        self._ticket_count = np.stack([s.total(appeal)[s.owner] for s in levels], axis=1)
        old = (self.released < 0) & (appeal > 0)
        self._stand_in = np.maximum.accumulate(np.where(old, np.arange(len(old)), 0))

    def near(self, rng: np.random.Generator, tracks: np.ndarray, reach: Reach) -> np.ndarray:
        level = rng.choice(len(LEVELS), tracks.shape, p=reach)
        offset = (rng.random(tracks.shape) * self._ticket_count[tracks, level]).astype(np.int64)
        return np.searchsorted(self._tickets, self._first_ticket[tracks, level] + offset, "right")

    def anywhere(self, rng: np.random.Generator, count: int, *, podcast: bool) -> np.ndarray:
        row = self.first_podcast if podcast else 0
        return self.near(rng, np.full(count, row), (0, 0, 0, 0, 0, 1))

    def in_mood(
        self, rng: np.random.Generator, tracks: np.ndarray, reach: Reach, times: np.ndarray
    ) -> np.ndarray:
        """The better of two picks near each track: out by then, and the closer in energy."""
        picks = np.stack([self.near(rng, tracks, reach) for _ in range(2)])
        misfit = np.abs(self.energy[picks] - self.energy[tracks]) + (self.released[picks] > times)
        return self.available(np.where(misfit[0] <= misfit[1], picks[0], picks[1]), times)

    def available(self, tracks: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Swaps each track that is not out yet for the nearest old one before it on the shelf."""
        return np.where(self.released[tracks] <= times, tracks, self._stand_in[tracks])
