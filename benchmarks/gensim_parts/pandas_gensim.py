"""The script that a user would write in place of itemrec: pandas, gensim and an exact top 100.

python pandas_gensim.py LOGS TRACKS CUTOFF PASSES OUT
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from gensim.models import Word2Vec

TOP, BLOCK, FEWEST = 100, 1024, 5
ALPHA = 0.2  # the best learning rate from 0.025 to 0.5, with four times the default's recall


def read(file: Path) -> pd.DataFrame:
    return pd.read_csv(file, engine="pyarrow") if file.suffix == ".csv" else pd.read_parquet(file)


def positives_of(events: pd.DataFrame, tracks: pd.DataFrame) -> pd.DataFrame:
    duration = events["track_id"].map(tracks.set_index("track_id")["duration_ms"])
    kind, played = events["event"], events["ms_played"]
    full = (played.isna() & (kind == "play")) | (played > duration / 2) | (played >= 1_200_000)
    chosen = kind.isin(["like", "share", "playlist_add"]).astype("int8")
    votes = chosen - kind.isin(["unlike", "playlist_remove"])
    merged = (
        events.assign(full=full, votes=votes)
        .groupby(["user_id", "track_id"], sort=False, as_index=False)
        .agg(timestamp=("timestamp", "min"), full=("full", "sum"), votes=("votes", "sum"))
    )
    kept = merged[(merged["full"] >= 2) | (merged["votes"] > 0)]
    while True:
        sizes = (kept.groupby(key)[key].transform("size") for key in ("user_id", "track_id"))
        if (thick := np.minimum(*sizes) >= FEWEST).all():
            return kept.sort_values(["user_id", "timestamp"])
        kept = kept[thick]


def neighbours_of(ids: np.ndarray, unit: np.ndarray) -> pd.DataFrame:
    rows, values = [], []
    for start in range(0, len(unit), BLOCK):
        scores = unit[start : start + BLOCK] @ unit.T
        np.fill_diagonal(scores[:, start:], -np.inf)
        best = np.argpartition(scores, -TOP, axis=1)[:, -TOP:]
        top = np.take_along_axis(scores, best, 1)
        order = np.argsort(-top, axis=1)
        rows.append(np.take_along_axis(best, order, 1))
        values.append(np.take_along_axis(top, order, 1))
    return pd.DataFrame(
        {
            "track_id": ids.repeat(TOP),
            "rank": np.tile(np.arange(1, TOP + 1), len(ids)),
            "similar_id": ids[np.concatenate(rows).ravel()],
            "score": np.concatenate(values).ravel(),
        }
    )


def main(logs: str, tracks: str, cutoff: str, passes: str, out: str) -> None:
    events = pd.concat(map(read, sorted(Path(logs).iterdir())), ignore_index=True)
    events = events[events["timestamp"] < pd.Timestamp(cutoff, tz="UTC")]
    positives = positives_of(events, read(Path(tracks)))
    histories = positives.groupby("user_id", sort=False)["track_id"].agg(list).tolist()
    skip_gram = {"sg": 1, "vector_size": 150, "alpha": ALPHA, "min_count": 1}
    vectors = Word2Vec(histories, epochs=int(passes), workers=os.cpu_count(), **skip_gram).wv
    ids = np.array(vectors.index_to_key, object)
    neighbours_of(ids, vectors.get_normed_vectors()).to_parquet(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
