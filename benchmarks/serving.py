"""Queries on the playlists data and on a synthetic catalogue: their speed, and what they keep.

python -m benchmarks.serving [TRACKS]    the synthetic size, a multiple of 400; a million if unset
"""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import faiss
import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from threadpoolctl import threadpool_limits

from benchmarks.serving_parts import playlists, synthetic
from benchmarks.serving_parts.load import under_load
from benchmarks.serving_parts.timing import milliseconds
from itemrec_assets.project.directions import unit
from itemrec_assets.project.markdown import Figure, table
from itemrec_assets.serving.recommender import Recommender
from itemrec_assets.serving.versions import Published

SEEDS, SLOW_SEEDS, COMPARED = 2000, 300, 100


def kept(query: Callable, exact: Callable, seeds: Sequence[object]) -> float:
    """The share of an exact scan's top 20 that the query finds."""
    shares = [len(set(query(seed)) & set(exact(seed))) / 20 for seed in seeds[:COMPARED]]
    return float(np.mean(shares))


def ids_of(method: Callable) -> Callable:
    return lambda seed: [hit.track_id for hit in method(seed)]


def peers(vectors: np.ndarray) -> tuple[Callable, Callable]:
    """Each gives the 20 nearest rows by cosine: no rules, no ids and no titles."""
    with threadpool_limits(1, "blas"):
        als = AlternatingLeastSquares(factors=vectors.shape[1])
    als.item_factors = directions = unit(vectors)
    hnsw = faiss.IndexHNSWFlat(vectors.shape[1], 16, faiss.METRIC_INNER_PRODUCT)
    hnsw.add(directions)
    hnsw.hnsw.efSearch = 192
    return (
        lambda row: als.similar_items(row, N=21)[0][1:],
        lambda row: hnsw.search(directions[row : row + 1], 21)[1][0, 1:],
    )


def speed_tables(name: str, published: Published, users: Sequence[str]) -> str:
    ours, exact = Recommender(published), Recommender(published, exact=True)
    model = ours.model()
    played = np.flatnonzero(model.catalogue.listeners)
    rows = np.random.default_rng(0).choice(played, SEEDS).tolist()
    hits = model.catalogue.hits(rows, rows)
    seeds = [hit.track_id for hit in hits]
    steered = [(seeds[i : i + 2], seeds[i + 2]) for i in range(0, 3 * SLOW_SEEDS, 3)]
    scan, hnsw = peers(model.vectors)
    queries = {
        "similar": (lambda r: r.similar, seeds),
        "radio, one seed": (lambda r: r.radio, seeds[:SLOW_SEEDS]),
        "radio, A + B - C": (lambda r: lambda terms: r.radio(*terms), steered),
        "for-user": (lambda r: r.for_user, users[:SLOW_SEEDS]),
    }
    with threadpool_limits(1):
        results = {
            "implicit similar_items": (milliseconds(scan, rows[:COMPARED]), 1.0),
            "faiss HNSW": (milliseconds(hnsw, rows), kept(hnsw, scan, rows)),
        }
        model.preload()  # as a server does, so each query is timed on its first pass
        for label, (method, inputs) in queries.items():
            times = milliseconds(method(ours), inputs)
            results[label] = times, kept(ids_of(method(ours)), ids_of(method(exact)), inputs)
    slowest = results["implicit similar_items"][0][1]
    in_process = table(
        [f"{name}, {len(model.catalogue):,} tracks", "p50 ms", "p95 ms", "of implicit", "kept"],
        (
            [label, *(Figure(f"{value:.3f}") for value in (*times, times[1] / slowest, share))]
            for label, (times, share) in results.items()
        ),
    )
    outside = table(
        [name, "HTTP a second", "a server CPU second", "errors"],
        [["similar", *under_load(published, seeds)]],
    )
    return f"{in_process}\n\n{outside}\n"


def on_playlists(data: Path, scratch: Path) -> None:
    published = Published(scratch / "published")
    april, may = playlists.make_splits(data, scratch)
    playlists.publish(april, may.training, published)
    print(speed_tables("playlists", published, list(playlists.wanted(may.training))), flush=True)
    recommender = Recommender(published)
    print(playlists.steering_table(recommender, may.training.tracks), end="\n\n")
    print(playlists.personal_table(recommender, april.training, may.training), end="\n\n")


def on_synthetic(size: int, scratch: Path) -> None:
    published = Published(scratch / "published")
    synthetic.publish(size, published)
    print(speed_tables("synthetic", published, [str(user) for user in range(synthetic.USERS)]))


def main() -> None:
    if data := os.environ.get("ITEMREC_TEST_DATA"):
        with TemporaryDirectory() as scratch:
            on_playlists(Path(data) / "playlists", Path(scratch))
    else:
        print("ITEMREC_TEST_DATA is not set, so the playlists data is skipped.\n")
    with TemporaryDirectory() as scratch:
        on_synthetic(int(sys.argv[1]) if sys.argv[1:] else 1_000_000, Path(scratch))


if __name__ == "__main__":
    main()
