"""Nearest neighbours on two threads: exact beside faiss and NumPy, and in cells beside faiss.

The second table uses a million invented vectors, or those of the model in a folder given as an
argument, such as PROJECT/warehouse/itemx/CUTOFF.
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

import faiss
import numpy as np
from threadpoolctl import threadpool_limits

from itemrec_assets.models.index import LEAST_KEPT, Index, share_kept
from itemrec_assets.models.lists import Lists
from itemrec_assets.models.nearest import nearest
from itemrec_assets.models.similarity import Embedding
from itemrec_assets.project.directions import unit
from itemrec_assets.project.markdown import Figure, table

THREADS, FACTORS, QUERIES, N = 2, 150, 10_000, 200
TRACKS = 20_000, 200_000
MANY_TRACKS, DEPTH, SAMPLE = 1_000_000, 100, 2000


def with_itemrec(queries: np.ndarray, items: np.ndarray) -> np.ndarray:
    return nearest(queries, items, N, THREADS).scores


def with_faiss(queries: np.ndarray, items: np.ndarray) -> np.ndarray:
    return faiss.knn(queries, items, N, faiss.METRIC_INNER_PRODUCT)[0]


def with_numpy(queries: np.ndarray, items: np.ndarray) -> np.ndarray:
    best = []
    for some in np.array_split(queries, len(queries) // 200):
        scores = some @ items.T
        top = np.take_along_axis(scores, np.argpartition(scores, -N)[:, -N:], axis=1)
        best.append(-np.sort(-top))
    return np.concatenate(best)


def exact_rows(tracks: int) -> Iterator[list[object]]:
    items = unit(np.random.default_rng(0).standard_normal((tracks, FACTORS), np.float32))
    results = {}
    for name, method in ("itemrec", with_itemrec), ("faiss", with_faiss), ("NumPy", with_numpy):
        method(items[:N], items[:N])
        began = time.perf_counter()
        scores = method(items[:QUERIES], items)
        seconds = time.perf_counter() - began
        results[name] = scores, seconds
        np.testing.assert_allclose(scores, results["itemrec"][0], atol=1e-5)
        ratio = seconds / results["itemrec"][1]
        yield [name, tracks, Figure(f"{seconds:.2f}"), Figure(f"{ratio:.1f}")]


def invented() -> Embedding:
    """Artists of ten tracks each, spread over a few dimensions of taste in no clusters."""
    random = np.random.default_rng(0)
    tastes = random.standard_normal((MANY_TRACKS // 10, 8), np.float32)
    artists = unit(tastes @ random.standard_normal((8, FACTORS), np.float32))
    artists += 0.4 * unit(random.standard_normal(artists.shape, np.float32))
    vectors = unit(random.standard_normal((MANY_TRACKS, FACTORS), np.float32))
    vectors *= 0.4
    vectors += artists[random.integers(len(artists), size=MANY_TRACKS)]
    return Embedding(vectors, np.ones(MANY_TRACKS, bool))


def in_cells(model: Embedding, sample: np.ndarray) -> tuple[float, np.ndarray]:
    """The seconds for every track's list, and the lists of the sample."""
    tracks, began = np.flatnonzero(model.known), time.perf_counter()
    index = Index.in_cells(model.directions, tracks, tracks, DEPTH + 1, THREADS)
    lists = model.listed_by(index, tracks, DEPTH, THREADS).tracks
    return time.perf_counter() - began, lists[tracks.searchsorted(sample)]


def in_faiss_cells(
    model: Embedding, sample: np.ndarray, exact: np.ndarray
) -> tuple[float, np.ndarray]:
    """As many cells, and the fewest probes that keep enough. Finding those is not timed."""
    tracks, began = np.flatnonzero(model.known), time.perf_counter()
    vectors, cells = model.directions(tracks), round(2 * len(tracks) ** 0.5)
    centres = faiss.IndexFlatIP(vectors.shape[1])
    index = faiss.IndexIVFFlat(centres, centres.d, cells, faiss.METRIC_INNER_PRODUCT)
    index.cp.spherical, index.cp.max_points_per_centroid = True, 40
    index.train(vectors)
    index.add_with_ids(vectors, tracks)
    building, queries = time.perf_counter() - began, model.directions(sample)
    for probes in np.unique(np.geomspace(1, cells, 40).astype(int)).tolist():
        index.nprobe, began = probes, time.perf_counter()
        scores, found = index.search(queries, DEPTH + 1)
        seconds = time.perf_counter() - began
        found = Lists(found, scores).without(sample).tracks
        if share_kept(found, exact) >= LEAST_KEPT:
            break
    return building + seconds * len(tracks) / len(sample), found


def approximate_rows(model: Embedding) -> Iterator[list[object]]:
    sample = np.random.default_rng(1).permutation(np.flatnonzero(model.known))[:SAMPLE]
    exact = model.neighbours(sample, model.known, DEPTH, THREADS).tracks
    results = {
        "itemrec": in_cells(model, sample),
        f"faiss IVF, scaled up from {len(sample):,} seeds": in_faiss_cells(model, sample, exact),
    }
    for name, (seconds, found) in results.items():
        figures = f"{seconds:.0f}", f"{seconds / results['itemrec'][0]:.1f}"
        yield [name, *map(Figure, figures), share_kept(found, exact)]


def main() -> None:
    model = Embedding.load(Path(sys.argv[1])) if sys.argv[1:] else invented()
    times = ["seconds", "times itemrec's"]
    with threadpool_limits(THREADS):
        headers = [f"top {N} for {QUERIES:,} queries", "tracks", *times]
        print(table(headers, [row for tracks in TRACKS for row in exact_rows(tracks)]), end="\n\n")
        job = f"top {DEPTH} for all of {model.known.sum():,} tracks, with the index"
        print(table([job, *times, "share kept"], list(approximate_rows(model))))


if __name__ == "__main__":
    main()
