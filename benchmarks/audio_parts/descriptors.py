"""Descriptors of the playlists' tracks: artists nobody has played, and what `served` gains."""

from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.serving_parts.playlists import make_splits
from itemrec_assets.evaluation.figures import Seeds, interval, seeds_of
from itemrec_assets.evaluation.ranks import figures_among
from itemrec_assets.evaluation.recall import list_figures
from itemrec_assets.features.audio.columns import features_of, having
from itemrec_assets.interactions.splits import Split
from itemrec_assets.interactions.training import Mask, Training
from itemrec_assets.models.audio.listening import learn_encoders, with_audio
from itemrec_assets.models.itemx import ITEMX, resume
from itemrec_assets.models.ranking.on_demand import OnDemand
from itemrec_assets.models.ranking.ranker import learn_ranker
from itemrec_assets.models.similarity import Embedding
from itemrec_assets.project.directions import unit
from itemrec_assets.project.markdown import Figure, table
from itemrec_assets.project.settings import ModelSettings

SETTINGS = ModelSettings()
DRAWS, SEEDS = 3, 10_000


def playlists(data: Path, scratch: Path) -> str:
    plain = make_splits(data, scratch)
    given = pl.read_csv(data / "audio_features.csv", infer_schema_length=None)
    given = given.select("track_id", descriptors=pl.concat_list(pl.exclude("track_id")))
    april, may = (_described(split, given, scratch / str(i)) for i, split in enumerate(plain))
    return f"{_hidden_artists(may, scratch)}\n\n{_served(plain, (april, may))}"


def _hidden_artists(split: Split, scratch: Path) -> str:
    """Seeds, partners and rivals all have descriptors, since having them signals popularity."""
    training = split.training
    described, artists = having(training.tracks, "descriptors"), training.main_creator
    raw = features_of(training.tracks, "descriptors", np.flatnonzero(described))
    raw = Embedding.of_some(unit((raw - raw.mean(axis=0)) / raw.std(axis=0)), described)
    figures = []
    for draw in range(DRAWS):
        hidden = (np.random.default_rng(draw).random(artists.max() + 1) < 0.1)[artists]
        rest = _without(training, hidden, scratch / f"hidden-{draw}")
        itemx = _itemx(rest)
        spaces = raw, itemx, with_audio(rest, itemx, learn_encoders(rest, itemx, SETTINGS))
        for among in (described & training.warm & ~hidden, described & training.warm):
            seeds = seeds_of(split.all_pairs[:, np.flatnonzero(among)])
            seeds = seeds[(hidden & described)[seeds]]
            figures.append(
                [figures_among(e.scorer, split, seeds, among).mpr.mean() for e in spaces]
            )
    means = np.reshape(figures, (DRAWS, 2, 3)).mean(axis=0).T.tolist()
    names = "cosine of raw descriptors", "itemx's side features", "the network"
    headers = ["MPR of hidden artists' tracks", "among known tracks", "with the hidden as well"]
    return table(headers, ([name, *row] for name, row in zip(names, means, strict=True)))


def _served(plain: tuple[Split, Split], described: tuple[Split, Split]) -> str:
    may = described[1]
    tested = seeds_of(may.pairs)
    kinds = {
        "a sample of all": Seeds.of(may, SEEDS).all,
        "with descriptors": tested[having(may.training.tracks, "descriptors")[tested]],
    }
    seeds = np.union1d(*kinds.values())
    recalls = [_recall(*splits, seeds) for splits in (plain, described)]
    rows = []
    for name, some in kinds.items():
        before, after = (recall[np.isin(seeds, some)] for recall in recalls)
        change = Figure("{:+.4f} to {:+.4f}".format(*interval(after - before)))
        rows.append([name, len(some), float(before.mean()), float(after.mean()), change])
    return table(["seeds", "count", "served recall_all", "with audio", "change, 95%"], rows)


def _recall(april: Split, may: Split, seeds: np.ndarray) -> np.ndarray:
    ranker = learn_ranker(april, _heard(april.training), SETTINGS)
    served = OnDemand.of(may.training, _heard(may.training), ranker)
    return list_figures(served, may, seeds).recall_all


def _itemx(training: Training) -> Embedding:
    return resume(training, SETTINGS, ITEMX.defaults, None, None)


def _heard(training: Training) -> Embedding:
    itemx = _itemx(training)
    return with_audio(training, itemx, learn_encoders(training, itemx, SETTINGS))


def _described(split: Split, given: pl.DataFrame, out: Path) -> Split:
    tracks = split.training.tracks.drop("descriptors")
    tracks = tracks.join(given, "track_id", "left", maintain_order="left")
    return Split(_copy(split.training, tracks, np.ones(len(tracks), bool), out), split.pairs_file)


def _without(training: Training, hidden: Mask, out: Path) -> Training:
    """Of a hidden track, only its id and its descriptors are left."""
    blanks = dict.fromkeys(["title", "artist", "album", "duration_ms", "release_date"])
    blanks |= {
        "first_played": None,
        "listeners": 0,
        "warm_listeners": 0,
        "creators": [],
        "tags": [],
    }
    tracks = training.tracks.with_columns(
        pl.when(pl.Series(~hidden)).then(name).otherwise(blank) for name, blank in blanks.items()
    )
    return _copy(training, tracks, ~hidden, out)


def _copy(training: Training, tracks: pl.DataFrame, played: Mask, out: Path) -> Training:
    out.mkdir()
    tracks.write_parquet(out / "tracks.parquet")
    for name in ("listens", "positives"):
        rows = training.scan(name).collect()
        rows.filter(played[rows["track"].to_numpy()]).write_parquet(out / f"{name}.parquet")
    return Training(out, training.window, training.compute)
