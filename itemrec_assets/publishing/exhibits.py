"""Makes what a version stores for the page."""

from pathlib import Path

import numpy as np
import polars as pl

from itemrec_assets.interactions.training import Training
from itemrec_assets.interactions.window import cooccurrences
from itemrec_assets.models.lists import NO_TRACK
from itemrec_assets.models.similarity import Embedding
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.settings import WindowSettings
from itemrec_assets.publishing.map import draw, extend, most_listened
from itemrec_assets.serving.arrays import Floats, Numbers, best_first
from itemrec_assets.serving.explore.exhibits import Map, Rival, Together

CLOSE = WindowSettings(radius=5)
MOST_LISTENS = 2_000_000
FEWEST_TIMES = 2  # a pair heard once would repeat one person's history, and proves little
MOST_RIVAL_TRACKS = 50_000


def write_map(
    folder: Path,
    catalogue: pl.DataFrame,
    vectors: Floats,
    compute: Compute,
    before: Map | None = None,
) -> bool:
    """Returns whether the tracks of the map `before` kept their places."""
    tracks = most_listened(catalogue["listeners"].to_numpy(), vectors)
    ids, threads = catalogue["track_id"].gather(tracks).to_list(), compute.threads
    kept = None
    if before:
        old = dict(zip(before.ids.take(np.arange(len(before.tracks))), before.places, strict=True))
        places = np.array([old.get(track_id, np.nan) for track_id in ids], np.complex64)
        kept = extend(places, vectors[tracks], threads)
    Map.write(folder, tracks, ids, draw(vectors[tracks], threads) if kept is None else kept)
    return kept is not None


def write_together(folder: Path, training: Training) -> int:
    """Returns the number of pairs. In a large log, only the first listeners are counted."""
    listens = next(training.shards("listens"))
    listeners = min(len(listens), int(listens.offsets.searchsorted(MOST_LISTENS)))
    pairs = cooccurrences(listens.between(0, listeners), CLOSE, training.compute)
    pairs = pairs.filter(pl.col("count") >= FEWEST_TIMES)
    lower, higher, counts = (pairs[name].to_numpy() for name in ("track", "context", "count"))
    Together.write(folder, lower, higher, counts, len(training))
    return len(pairs)


def write_rival(folder: Path, rival: Embedding, split: Training, numbers: Numbers) -> None:
    """A split's model, for its most listened warm tracks. `numbers` are theirs in the version."""
    warm = np.flatnonzero(split.warm & rival.known & (numbers != NO_TRACK))
    warm = warm[best_first(split.counts[warm], MOST_RIVAL_TRACKS)]
    Rival.write(folder, numbers[warm], rival.vectors[warm])
