"""Exports and histories, which are made a part at a time."""

import json

import numpy as np
import polars as pl
import pytest

from itemrec_assets.models.lists import NO_TRACK, Lists
from itemrec_assets.publishing import exports
from itemrec_assets.publishing.histories import histories_in
from itemrec_assets.serving.arrays import keys_of
from itemrec_tests.serving.by_hand import listen

IDS = pl.Series(list("abc"))


@pytest.fixture(params=[1, 4, 100])
def any_block(request, monkeypatch):
    monkeypatch.setattr(exports, "VALUES_A_BLOCK", request.param)


def test_neighbours_close_ranks_over_a_withdrawn_track(any_block):
    lists = Lists(np.int32([[1, 2], [0, 2], [0, NO_TRACK]]), np.float32([[4, 3], [2, 1], [5, 0]]))
    assert exports.neighbours_table(IDS, lists, 1, ["b"]).collect().rows() == [
        ("a", 1, "c", 3),
        ("c", 1, "a", 5),
    ]


def test_vectors_are_those_kept(any_block):
    table = exports.vectors_table(IDS, np.float32([[1, 2], [3, 4], [5, 6]]), np.bool_([0, 1, 1]))
    assert table.collect().rows() == [("b", [3, 4]), ("c", [5, 6])]


def test_histories_come_from_every_file_in_the_order_played(tmp_path):
    first = [listen("v", "c", 0), listen("u", "b", 1), listen("v", "b", 1), listen("v", "a", 1)]
    shards = [pl.DataFrame(first), pl.DataFrame(first).clear(), pl.DataFrame([listen("t", "c", 0)])]
    files = [tmp_path / f"{number}.parquet" for number in range(3)]
    for shard, file in zip(shards, files, strict=True):
        shard.write_parquet(file)
    found = {user: listens["key"].tolist() for user, listens in histories_in(files, IDS)}
    heard = {"u": "b", "v": "cab", "t": "c"}
    assert found == {user: keys_of(tracks).tolist() for user, tracks in heard.items()}


@pytest.mark.parametrize("kept", ["", "b", "ac", "abc"])
def test_json_is_one_array_whichever_blocks_are_empty(any_block, tmp_path, kept):
    table = exports.vectors_table(IDS, np.ones((3, 2), np.float32), np.isin(IDS, list(kept)))
    exports.write_table(table, tmp_path / "vectors.json", project=None)
    rows = json.loads((tmp_path / "vectors.json").read_bytes())
    assert rows == [{"track_id": id_, "vector": [1, 1]} for id_ in kept]
