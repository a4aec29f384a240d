from datetime import date

import numpy as np
import polars as pl
import pytest

from itemrec_assets.features.albums import album_keys
from itemrec_assets.features.artists import artist_numbers
from itemrec_assets.features.encoding import (
    MOST_COMPONENTS,
    MOST_LABELS,
    identities,
    knots,
    labels,
    measurements,
    standardised,
)
from itemrec_assets.features.groups import GROUPS, groups_of
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.errors import TooLarge
from itemrec_tests.worked import plays, split


def rows_of(features):
    return [
        {
            name: round(float(v), 3)
            for name, v in zip(features.names, row, strict=True)
            if abs(v) > 1e-3
        }
        for row in features.matrix.toarray()
    ]


def catalogue(folder, played, **tracks):
    rows = [{"track_id": id_, **columns} for id_, columns in tracks.items()]
    return split(folder, plays({"ann": played}), tracks=rows).training


def test_several_creators_share_a_row_of_length_one():
    features = identities(pl.Series([["x", "y"], [], None, ["y", "y"]]))
    assert rows_of(features) == [{"x": 0.707, "y": 0.707}, {}, {}, {"y": 1}]


def test_a_label_needs_two_played_tracks():
    lists = pl.Series([["jazz", "odd"], ["jazz"], ["odd", "jazz"]])
    assert rows_of(labels(lists, np.array([True, True, False]))) == [{"jazz": 1}] * 3


def test_a_track_keeps_its_commonest_labels():
    many = [f"{n:02}" for n in range(40)]
    first = rows_of(labels(pl.Series([many, many, many[-MOST_LABELS:]]), np.ones(3, bool)))[0]
    assert list(first) == many[-MOST_LABELS:]


def test_a_number_is_shared_between_the_knots_beside_it():
    features = knots(np.array([1.25, -0.5, np.nan, 2]))
    assert rows_of(features) == [{"1": 0.75, "2": 0.25}, {"-1": 0.5, "0": 0.5}, {}, {"2": 1}]


def test_outliers_gaps_and_unplayed_tracks_do_not_move_the_scale():
    values = np.array([1, 2, 3, 4, 1e30, np.nan, np.inf, -1e9])
    scaled = standardised(values, np.arange(8) < 7)
    np.testing.assert_allclose(scaled, [-1.349, -0.6745, 0, 0.6745, 3, np.nan, np.nan, -3])


def test_a_constant_says_nothing_but_a_rare_flag_does():
    played = np.ones(8, bool)
    assert np.isnan(standardised(np.full(8, 7.0), played)).all()
    assert standardised(np.eye(8)[0], played).tolist() == [3] + [0] * 7


def test_a_gap_in_the_descriptors_counts_as_typical():
    lists = pl.Series([[0.0, 5.0], None, [2.0, np.nan], [1.0, 7.0]], dtype=pl.List(pl.Float32))
    rows = rows_of(measurements(lists, np.ones(4, bool)))
    assert rows == [{"0": -0.954, "1": -0.954}, {}, {"0": 0.954}, {"1": 0.954}]


def test_wide_descriptors_shrink_to_components_that_a_few_more_tracks_do_not_turn():
    random = np.random.default_rng(0)
    wide = random.normal(size=(600, MOST_COMPONENTS)) @ random.normal(size=(MOST_COMPONENTS, 100))
    lists = pl.Series(wide).arr.to_list()
    before, after = (measurements(lists, np.arange(600) < n).matrix.toarray() for n in (594, 600))
    assert after.shape == (600, MOST_COMPONENTS)
    assert np.linalg.norm(after - before) < 0.1 * np.linalg.norm(after)
    assert np.linalg.norm(after, axis=1).mean() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("title", "artists", "albums"),
    [
        ("Blue", "xxyy", 2),
        ("Greatest Hits", "wxyz", 4),
        ("Summer Mix", "wxyz", 1),
        ("Home", "xxxxyyyyuvw", 5),
    ],
)
def test_a_title_is_one_album_only_where_it_is_a_compilation(tmp_path, title, artists, albums):
    tracks = {f"t{n}": {"album": title, "creators": [artist]} for n, artist in enumerate(artists)}
    assert album_keys(catalogue(tmp_path, list(tracks), **tracks)).n_unique() == albums


def test_age_is_taken_at_the_last_training_event(tmp_path):
    released = {"a": date(2020, 1, 1), "b": date(2030, 1, 1), "c": None}
    training = catalogue(tmp_path, "abc", **{t: {"release_date": d} for t, d in released.items()})
    assert rows_of(GROUPS["age"].encode(training)) == [{"4": 1}, {"0": 1}, {}]


def test_named_columns_become_labels_or_curves(tmp_path):
    training, path = catalogue(tmp_path, "abc"), tmp_path / "tracks.parquet"
    named = {
        "feature_label": pl.Series([["ecm"], ["ecm"], []]),
        "feature_bpm": np.array([60, 90, np.nan]),
    }
    pl.read_parquet(path).with_columns(**named).write_parquet(path)
    assert [sorted(row) for row in rows_of(GROUPS["columns"].encode(training))] == [
        ["bpm:-1", "bpm:-2", "label:ecm"],
        ["bpm:1", "bpm:2", "label:ecm"],
        [],
    ]


def test_a_training_has_the_groups_that_describe_a_played_track(tmp_path):
    known = {"a": {"creators": ["x"], "duration_ms": 1000}, "z": {"album": "Unheard"}}
    assert groups_of(catalogue(tmp_path, "abc", **known)) == ["creator", "length", "popularity"]


@pytest.mark.parametrize(
    ("credits", "numbers"),
    [(["y", "", "xy", "", "y"], [1, 2, 0, 3, 1]), (["", "", "", "", ""], [0, 1, 2, 3, 4])],
)
def test_a_track_by_nobody_known_has_an_artist_of_its_own(tmp_path, credits, numbers):
    tracks = {id_: {"creators": list(names)} for id_, names in zip("abcde", credits, strict=True)}
    assert artist_numbers(catalogue(tmp_path, "abcde", **tracks)).tolist() == numbers


def test_descriptors_too_wide_for_the_budget_are_refused(tmp_path):
    tracks = {id_: {"descriptors": [float(ord(id_))] * 1000} for id_ in "ab"}
    training = catalogue(tmp_path, "abc", **tracks)
    assert len(GROUPS["descriptors"].encode(training.on(Compute(1, 100_000))).names) == 32
    with pytest.raises(TooLarge, match="audio features of 3 tracks needs"):
        GROUPS["descriptors"].encode(training.on(Compute(1, 20_000)))
