from datetime import date

import numpy as np
import polars as pl
import pytest

from itemrec_assets.demo import names
from itemrec_assets.demo.catalogue import make_catalogue
from itemrec_assets.demo.runs import Runs
from itemrec_assets.demo.side_information import make_audio_features, make_tags


@pytest.fixture(scope="module")
def catalogue():
    return make_catalogue(4000)


def test_runs_by_hand():
    runs = Runs.of(np.array([4, 4, 4, 0, 7, 7]))
    values = np.array([1, 2, 1, 5, 0, 3])
    assert runs.first.tolist() == [0, 3, 4]
    assert runs.position().tolist() == [0, 1, 2, 0, 0, 1]
    assert runs.before(values).tolist() == [0, 1, 3, 0, 0, 0]
    assert runs.share_out(np.array([9, 2, 6]), values).tolist() == [2, 4, 3, 2, 0, 6]
    assert Runs.covering(6, np.array([2, 3, 4, 5])).sizes.tolist() == [2, 3, 1]


def test_unique_names_survive_a_crowded_pattern():
    invented = names.invent_unique(np.random.default_rng(0), ("{noun}", "{things}"), 80)
    assert invented.n_unique() == 80


def test_ids_are_unique_and_say_nothing_of_the_order(catalogue):
    assert catalogue["track_id"].n_unique() == 4000
    assert abs(np.corrcoef(catalogue["track_id"].rank(), np.arange(4000))[0, 1]) < 0.06


def test_a_name_belongs_to_one_artist_and_an_album_to_one_discography(catalogue):
    own = catalogue.filter(~pl.col("compilation"))
    assert own["main_artist"].n_unique() == own.n_unique(["main_artist", "discography"])
    assert catalogue["album"].n_unique() == catalogue.n_unique(["album", "discography"])
    assert catalogue["main_artist"].n_unique() == catalogue.n_unique(["main_artist", "sub_genre"])


def test_guests_are_credited_and_compilations_mix_artists(catalogue):
    duets = catalogue.drop_nulls("guest")
    assert 50 < len(duets) < 500
    assert (duets["artist"] == duets["main_artist"] + " feat. " + duets["guest"]).all()
    assert (duets["main_artist"] != duets["guest"]).all()
    albums = catalogue.filter("compilation").group_by("album").agg(pl.col("main_artist").n_unique())
    assert albums["main_artist"].median() >= 3


def test_a_version_follows_the_same_artists_original(catalogue):
    versions = catalogue.join(catalogue, left_on="original_id", right_on="track_id")
    suffixes = versions.select(pl.col("title").str.strip_prefix(pl.col("title_right")))["title"]
    assert set(suffixes) == {" (2011 Remaster)", " (Live)", " (Acoustic)"}
    assert (versions["main_artist"] == versions["main_artist_right"]).all()
    assert (versions["release_date"] > versions["release_date_right"]).all()


def test_some_tracks_come_out_during_the_log_and_none_after(catalogue):
    assert 0.03 < (catalogue["release_date"] >= date(2024, 1, 1)).mean() < 0.2
    assert catalogue["release_date"].max() < date(2024, 6, 1)


def test_podcasts_are_long(catalogue):
    assert catalogue.filter("podcast")["duration_ms"].median() > 40 * 60_000
    assert catalogue.filter(~pl.col("podcast"))["duration_ms"].max() < 20 * 60_000


def test_tags_are_partial_and_mostly_right(catalogue):
    tags = make_tags(catalogue).join(catalogue, on="track_id")
    assert 0.4 < tags["track_id"].n_unique() / len(catalogue) < 0.7
    genre_tags = tags.filter(pl.col("tag").is_in(catalogue["genre"].unique().to_list()))
    assert 0.85 < (genre_tags["tag"] == genre_tags["genre"]).mean() < 0.98


def test_descriptors_are_partial_and_follow_genre_and_artist(catalogue):
    features = make_audio_features(catalogue)
    assert 0.6 < len(features) / len(catalogue) < 0.9
    known = features.join(catalogue.select("track_id", "genre", "main_artist"), on="track_id")
    descriptors = pl.col(features.columns[1:])
    overall = known.select(descriptors.var()).to_numpy()
    by_genre, by_artist = (
        known.select((descriptors - descriptors.mean().over(group)).var()).to_numpy()
        for group in ("genre", "main_artist")
    )
    assert (by_genre < 0.97 * overall).all()
    assert (by_artist < 0.85 * by_genre).all()
    assert (by_artist > 0).all()
