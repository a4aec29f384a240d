"""From logs to the top 100 of `itemc`, beside the script that a user would otherwise write.

python -m benchmarks.script [EVENTS]

Both sides run as commands, from the same files to a Parquet file of neighbours, and learn from the
events before the last month. Recall is on that month.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.commands import FIXED, ITEMREC, Cost, cost_of
from benchmarks.gensim_parts.environment import script
from benchmarks.stored import LAST_SPLIT, last_split
from itemrec_assets.demo.generate import write_demo
from itemrec_assets.evaluation.figures import Seeds
from itemrec_assets.evaluation.ranks import TOP
from itemrec_assets.evaluation.recall import figures_of_lists
from itemrec_assets.interactions.splits import Split
from itemrec_assets.models.fm import FactorizationMachine
from itemrec_assets.models.lists import NO_TRACK
from itemrec_assets.project.markdown import Figure, table


def ours(logs: Path, tracks: Path, root: Path, out: Path) -> Cost:
    model = "--split", LAST_SPLIT, "--model", "itemc"
    costs = [
        cost_of(*ITEMREC, "init", root, "--events", logs, "--tracks", tracks, *FIXED),
        cost_of(*ITEMREC, "-C", root, "run", *model),
        cost_of(*ITEMREC, "-C", root, "export", "neighbours", *model, "--out", out),
    ]
    return Cost.of(costs)


def theirs(logs: Path, tracks: Path, out: Path) -> Cost:
    passes = FactorizationMachine.epochs
    return cost_of(*script("pandas_gensim"), logs, tracks, LAST_SPLIT, passes, out)


def recall_of(neighbours: Path, split: Split) -> float:
    ids, seeds = split.training.tracks["track_id"], Seeds.of(split).all
    numbered = pl.col("track_id", "similar_id").replace_strict(ids, np.arange(len(ids)))
    rows = pl.read_parquet(neighbours).filter(pl.col("rank") <= TOP).with_columns(numbered)
    lists = np.full((len(ids), TOP), NO_TRACK, np.int32)
    lists[rows["track_id"], rows["rank"] - 1] = rows["similar_id"]
    return float(figures_of_lists(lists[seeds], split, seeds).recall_all.mean())


def main(events: int = 10_000_000) -> None:
    rows = []
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        small = write_demo(folder / "small", events=50_000)
        ours(small.events, small.tracks, folder / "compiled", folder / "small.parquet")
        files = write_demo(folder / "given", events=events)
        pl.scan_parquet(files.events).sink_csv(folder / "csv" / "events.csv", mkdir=True)
        for form, logs in {"Parquet": files.events, "CSV": folder / "csv"}.items():
            root, outs = folder / f"from {form}", (folder / "ours.parquet", folder / "its.parquet")
            costs = ours(logs, files.tracks, root, outs[0]), theirs(logs, files.tracks, outs[1])
            split = last_split(root)
            for name, cost, out in zip(("itemrec", "the script"), costs, outs, strict=True):
                lead = Figure(f"{costs[1].seconds / cost.seconds:.1f}x")
                rows.append([form, name, *cost.cells, recall_of(out, split), lead])
    print(table([f"{events:,} events", "", "seconds", "GB", "recall_all", "speed"], rows))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
