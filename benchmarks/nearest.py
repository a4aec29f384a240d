"""Exact nearest neighbours beside faiss's flat index and NumPy, on two threads."""

import time
from collections.abc import Iterator

import faiss
import numpy as np
from threadpoolctl import threadpool_limits

from itemrec_assets.models.nearest import nearest
from itemrec_assets.project.markdown import Figure, table

THREADS, FACTORS, QUERIES, N = 2, 150, 10_000, 200
TRACKS = 20_000, 200_000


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


def rows(tracks: int) -> Iterator[list[object]]:
    items = np.random.default_rng(0).standard_normal((tracks, FACTORS), np.float32)
    items /= np.linalg.norm(items, axis=1, keepdims=True)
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


def main() -> None:
    headers = [f"top {N} for {QUERIES:,} queries", "tracks", "seconds", "times itemrec's"]
    with threadpool_limits(THREADS):
        print(table(headers, [row for tracks in TRACKS for row in rows(tracks)]))


if __name__ == "__main__":
    main()
