"""The playlists data: a version trained up to May, and how well it steers and predicts."""

from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
from implicit.cpu.als import AlternatingLeastSquares
from scipy import sparse

from itemrec_assets.ingest.catalogue import write_catalogue
from itemrec_assets.ingest.events import event_files, write_events
from itemrec_assets.ingest.sources import read_sources
from itemrec_assets.interactions.positives import Log, held_out_files, train_files
from itemrec_assets.interactions.splits import Split, write_split
from itemrec_assets.interactions.training import Training
from itemrec_assets.models.als import factorize
from itemrec_assets.models.itemx import ITEMX
from itemrec_assets.models.ranking.ranker import learn_ranker
from itemrec_assets.models.ranking.served import published_lists
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.markdown import Figure, table
from itemrec_assets.project.settings import ModelSettings, Settings, SplitSettings
from itemrec_assets.project.sources import CatalogueSettings, EventSource
from itemrec_assets.publishing.histories import histories_in
from itemrec_assets.serving.histories import write_histories
from itemrec_assets.serving.recommender import Recommender
from itemrec_assets.serving.release import write_version
from itemrec_assets.serving.versions import Published

JANUARY, APRIL, MAY, JUNE = (date(2020, month, 1) for month in (1, 4, 5, 6))
LAMBDAS = (0.1, 0.3, 1.0, 3.0, 10.0)  # over alpha
GENRES = ("rock", "country", "hip-hop", "electronic", "soul", "metal", "folk", "jazz")
STATIONS = 300


def make_splits(data: Path, scratch: Path) -> tuple[Split, Split]:
    """April, to choose on, and May, to report."""
    settings = Settings(
        events=(EventSource(path="events.parquet"),),
        catalogue=CatalogueSettings(tracks="tracks.parquet", tags="tags.parquet"),
        splits=SplitSettings(start=JANUARY, end=MAY),
    )
    compute, catalogue = Compute.of(), scratch / "catalogue.parquet"
    sources = read_sources(settings, data, scratch / "sources", compute)
    write_catalogue(sources, settings, data, catalogue, compute)

    def split(cutoff: date, end: date) -> Split:
        (folder := scratch / str(cutoff)).mkdir()
        before, after = folder / "before", folder / "after"
        write_events(sources, JANUARY, cutoff, before, compute)
        write_events(sources, cutoff, end, after, compute)
        write_split(
            Log(event_files(before), event_files(after), catalogue), settings, folder, compute
        )
        return Split.open(folder, settings, compute)

    return split(APRIL, MAY), split(MAY, JUNE)


def publish(april: Split, training: Training, published: Published) -> None:
    settings = ModelSettings()
    earlier = ITEMX.fit(april.training, settings, ITEMX.defaults).similarity
    embedding = ITEMX.fit(training, settings, ITEMX.defaults).similarity
    lists = published_lists(training, embedding, learn_ranker(april, earlier, settings))
    published.switch(write_version(published, training.tracks, embedding.vectors, lists, {}))
    write_histories(
        published, histories_in(train_files(training.folder), training.tracks["track_id"])
    )


def wanted(training: Training) -> dict[str, set[str]]:
    """The test positives, among tracks played before, of each user whom ALS can serve."""
    known = pl.read_parquet(held_out_files(training.folder)).join(
        training.tracks.filter(pl.col("listeners") > 0), on="track_id", how="semi"
    )
    by_user = dict(known.group_by("user_id").agg("track_id").iter_rows())
    return {user: set(by_user[user]) for user in als_users(training) if user in by_user}


def als_users(training: Training) -> list[str]:
    """The id of each row of the matrix that ALS factorizes."""
    positives = training.scan("positives").collect()
    return positives.unique("listener", maintain_order=True)["user_id"].to_list()


def recall(lists: dict[str, list[str]], truth: dict[str, set[str]]) -> float:
    return float(np.mean([len(ids & set(lists[user])) / len(ids) for user, ids in truth.items()]))


def als_recall(training: Training, lambda_over_alpha: float) -> float:
    parameters = {"lambda_over_alpha": lambda_over_alpha, "iterations": 15}
    model: AlternatingLeastSquares = factorize(training, ModelSettings(), parameters)
    users, ids = als_users(training), training.tracks["track_id"].to_numpy()[training.warm]
    # It is told everything that a user has heard, so that it wastes no place on a known track.
    heard = pl.read_parquet(train_files(training.folder)).select(
        pl.col("user_id").replace_strict(users, range(len(users)), default=None),
        pl.col("track_id").replace_strict(ids.tolist(), range(len(ids)), default=None),
    )
    cells = tuple(heard.drop_nulls().to_numpy().T)
    known = sparse.csr_matrix((np.ones(len(cells[0])), cells), (len(users), len(ids)))
    best, _ = model.recommend(np.arange(len(users)), known, N=20)
    return recall(dict(zip(users, ids[best].tolist(), strict=True)), wanted(training))


def personal_table(recommender: Recommender, april: Training, may: Training) -> str:
    tuned = max(LAMBDAS, key=lambda value: als_recall(april, value))
    truth = wanted(may)

    def ours(**rules: int) -> float:
        lists = {u: [hit.track_id for hit in recommender.for_user(u, **rules)] for u in truth}
        return recall(lists, truth)

    baseline = als_recall(may, tuned)
    rows = {
        f"ALS recommend, lambda {tuned} alpha, no caps": baseline,
        "for-user": ours(),
        "for-user, no caps": ours(per_artist=0, per_album=0),
    }
    return table(
        [f"playlists, {len(truth):,} users in May", "recall@20", "of ALS"],
        ([name, value, Figure(f"{value / baseline:.2f}")] for name, value in rows.items()),
    )


def steering_table(recommender: Recommender, tracks: pl.DataFrame) -> str:
    """From a random tagged seed: like three tracks of one genre, and dislike three of another."""
    tagged = tracks.filter(pl.col("tags").list.len() > 0, pl.col("warm_listeners") > 0)
    tags = {track_id: set(names) for track_id, names in tagged["track_id", "tags"].iter_rows()}
    ids, random = list(tags), np.random.default_rng(0)
    shares = np.empty((STATIONS, 2, 2))
    for station in shares:
        seed, genres = str(random.choice(ids)), random.choice(GENRES, 2, replace=False)
        like, dislike = (
            random.choice([i for i in ids if a in tags[i] and b not in tags[i] and i != seed], 3)
            for a, b in (genres, genres[::-1])
        )
        lists = recommender.radio(seed), recommender.radio([seed, *like], list(dislike))
        for share, hits in zip(station, lists, strict=True):
            share[:] = [np.mean([g in tags.get(hit.track_id, ()) for hit in hits]) for g in genres]
    before, after = shares[:, 0], shares[:, 1]
    columns = (values.mean(axis=0) for values in (before, after, after > before, after < before))
    return table(
        [f"{STATIONS} stations", "share, seed alone", "steered", "rose in", "fell in"],
        zip(["liked tag", "disliked tag"], *columns, strict=True),
    )
