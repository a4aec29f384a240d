"""The factorization machine's speed beside gensim's skip-gram, and what the speed costs in MPR.

A pair is one positive with its negatives. gensim trains every place in every window, and is timed
around `train` alone. The machine trains each distinct pair once an epoch, and is timed around the
whole of `fit`, once compiled. The last columns set the work that it does in a second beside the
most that this machine does, in arithmetic alone and in moving rows alone.
"""

import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks.gensim_parts.environment import script
from benchmarks.kernel_parts.limits import peak_bytes, peak_flops, work_a_pair
from itemrec_assets.evaluation.figures import seeds_of
from itemrec_assets.evaluation.ranks import warm_figures
from itemrec_assets.interactions.positives import Log
from itemrec_assets.interactions.splits import Split, write_split
from itemrec_assets.models.fm import FactorizationMachine
from itemrec_assets.models.similarity import Embedding
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.markdown import Figure, table
from itemrec_assets.project.settings import Settings
from itemrec_assets.project.tables import CATALOGUE, EVENTS, Column

THREADS, FACTORS, NEGATIVES, RADIUS, HISTORY = 2, 150, 5, 5, 100
POSITIVES = {20_000: 1_000_000, 500_000: 3_000_000}
"""By the number of tracks."""
CUTOFF, SEEDS = "2020-05-01", range(3)


def make_histories(tracks: int) -> np.ndarray:
    """Listeners x places. Every track occurs, with a long tail, and ids in no useful order."""
    random = np.random.default_rng(0)
    popularity = (np.arange(tracks) + 20.0) ** -0.8
    drawn = random.choice(tracks, POSITIVES[tracks] - tracks, p=popularity / popularity.sum())
    plays = random.permutation(tracks).astype(np.int32)[np.r_[np.arange(tracks), drawn]]
    return random.permutation(plays).reshape(-1, HISTORY)


def count_pairs(histories: np.ndarray, tracks: int) -> sparse.csr_array:
    early = np.concatenate([histories[:, :-gap].ravel() for gap in range(1, RADIUS + 1)])
    late = np.concatenate([histories[:, gap:].ravel() for gap in range(1, RADIUS + 1)])
    counts = sparse.csr_array((np.ones(len(early), np.float32), (early, late)), (tracks, tracks))
    return counts + counts.T


def make_features(tracks: int, each: int) -> sparse.csr_array:
    """A creator to ten tracks; then one feature that all share, and tags by Zipf's law."""
    random = np.random.default_rng(0)
    columns = (2000 ** random.random((tracks, each))).astype(int)
    columns[:, 0], columns[:, 1:2] = 2000 + random.integers(tracks // 10, size=tracks), 0
    columns[:, 2:] = np.sort(columns[:, 2:]) + np.arange(each)[:-2]  # no tag twice on a track
    return sparse.csr_array(
        (np.ones(columns.size), (np.arange(tracks).repeat(each), columns.ravel()))
    )


def gensim_speed(histories: np.ndarray, factors: int) -> float:
    with TemporaryDirectory() as folder:
        np.save(file := Path(folder) / "histories.npy", histories)
        command = *script("skip_gram"), file, factors, NEGATIVES, THREADS, RADIUS
        seconds = float(subprocess.check_output(list(map(str, command))))
    return len(histories) * sum(2 * (HISTORY - gap) for gap in range(1, RADIUS + 1)) / seconds


def machine_speed(machine: FactorizationMachine, counts: sparse.csr_array, features: Any) -> float:
    machine.fit(sparse.eye_array(2))
    began = time.perf_counter()
    machine.fit(counts, features)
    return counts.nnz * machine.epochs / (time.perf_counter() - began)


def speed_rows(tracks: int, most_flops: float) -> Iterator[list[object]]:
    histories = make_histories(tracks)
    counts = count_pairs(histories, tracks)
    cases: list[tuple[str, int, Any, Any]] = [
        ("no features", FACTORS, None, "logistic"),
        ("creator", FACTORS, make_features(tracks, 1), "logistic"),
        ("20 features, one on every track", FACTORS, make_features(tracks, 20), "logistic"),
        ("squared loss, which has no negatives", FACTORS, None, "squared"),
    ]
    if tracks == min(POSITIVES):
        cases += [("no features", factors, None, "logistic") for factors in (32, 256)]
    peers = {factors: gensim_speed(histories, factors) for factors in {case[1] for case in cases}}
    most_bytes = {factors: peak_bytes(counts, factors, THREADS) for factors in peers}
    for name, factors, features, loss in cases:
        machine = FactorizationMachine(factors, negatives=NEGATIVES, threads=THREADS, loss=loss)
        ours, peer = machine_speed(machine, counts, features), peers[factors]
        work = work_a_pair(machine, counts, features)
        speeds = (Figure(f"{value:.1f}") for value in (peer / 1e6, ours / 1e6, ours / peer))
        shares = (
            Figure(f"{ours * each / 1e9:.0f} of {most / 1e9:.0f} ({ours * each / most:.0%})")
            for each, most in zip(work, (most_flops, most_bytes[factors]), strict=True)
        )
        yield [name, tracks, factors, *speeds, *shares]


def xiami_split(data: Path, folder: Path) -> Split:
    """Each play counts as a positive, since the log has no play lengths and few repeats."""
    span = {"start": "2020-01-01", "end": "2020-05-31"}
    settings = Settings.model_validate({"splits": span, "positives": {"min_full_listens": 1}})
    compute = Compute.of()
    train, test, catalogue = (folder / f"{name}.parquet" for name in ("before", "after", "listed"))

    def columns(schema: tuple[Column, ...], **given: str) -> str:
        return ", ".join(f'({given.get(c.name, "NULL")})::{c.type} AS "{c.name}"' for c in schema)

    with compute.duckdb() as db:
        same = {name: name for name in ("user_id", "track_id", "timestamp")}
        events = db.read_parquet(str(data / "events.parquet"))
        events = events.select(columns(EVENTS, event="'play'", **same))
        events.filter(f"timestamp < '{CUTOFF}'").write_parquet(str(train))
        events.filter(f"timestamp >= '{CUTOFF}'").write_parquet(str(test))
        listed = columns(CATALOGUE, creators="[artist]", podcast="false", listed="true", **same)
        db.read_parquet(str(data / "tracks.parquet")).select(listed).write_parquet(str(catalogue))
    write_split(Log([train], [test], catalogue), settings, folder, compute)
    return Split.open(folder, settings, compute)


def mpr(split: Split, features: Any, share_negatives: bool) -> float:
    track, context, count = split.training.cooccurrences.scan().collect()
    counts, figures = sparse.csr_array((count, (track, context)), (len(split.training),) * 2), []
    for seed in SEEDS:
        machine = FactorizationMachine(threads=THREADS, seed=seed, share_negatives=share_negatives)
        vectors = machine.fit(counts, features).vectors
        embedding = Embedding(vectors, split.training.warm)
        figures.append(warm_figures(embedding, split, seeds_of(split.warm_pairs)).mpr.mean())
    return float(np.mean(figures))


def quality_rows(data: Path) -> Iterator[list[object]]:
    with TemporaryDirectory() as folder:
        split = xiami_split(data, Path(folder))
        for name, features in ("item", None), ("itemc", split.training.creators):
            fresh, fast = (mpr(split, features, share) for share in (False, True))
            yield [name, fresh, fast, fast - fresh]


def main() -> None:
    headers = ["million pairs a second", "tracks", "factors", "gensim", "itemrec", "ratio"]
    most_flops = peak_flops(THREADS)
    rows = [row for tracks in POSITIVES for row in speed_rows(tracks, most_flops)]
    print(table([*headers, "GFLOP/s", "GB/s"], rows), flush=True)
    if data := os.environ.get("ITEMREC_TEST_DATA"):
        headers = ["MPR on xiami", "fresh negatives", "shared negatives", "difference"]
        print("", table(headers, quality_rows(Path(data) / "xiami")), sep="\n")
    else:
        print("\nThe MPR comparison is skipped: ITEMREC_TEST_DATA is not set.")


if __name__ == "__main__":
    main()
