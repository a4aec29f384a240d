import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.serving import following
from itemrec_assets.serving.histories import forget_history, read_history
from itemrec_assets.serving.recommender import Recommender
from itemrec_assets.serving.release import read_version
from itemrec_assets.serving.resolve import NotFound
from itemrec_assets.serving.versions import Published
from itemrec_tests.serving.by_hand import ids, listen, publish, remember, track, write

OLD = [track("a"), track("b", 10), track("c", 20)]
NEW = [track("0", 5), *OLD]


def test_a_version_reads_back_and_is_not_served_until_switched_to(tmp_path):
    published = Published(tmp_path / "published")
    version = write(published, OLD, extras=lambda folder: (folder / "more").write_text("x"))
    release = read_version(published, version)
    assert release.tracks["track_id"].to_list() == ["a", "b", "c"]
    assert np.allclose(release.vectors, [row["vector"] for row in OLD])
    assert release.lists[0][0, :3].tolist() == [1, 2, -1]
    assert (published.path(version) / "more").read_text() == "x"
    with pytest.raises(ItemrecError, match="no published model"):
        Recommender.open(tmp_path)


def test_a_failed_write_leaves_nothing(tmp_path):
    published = Published(tmp_path)
    with pytest.raises(ZeroDivisionError):
        write(published, OLD, extras=lambda folder: 1 / 0)
    with pytest.raises(ItemrecError, match="not finite"):
        write(published, [track("a", length=np.nan)], {"a": []})
    assert list((tmp_path / "versions").iterdir()) == []


def test_an_open_recommender_follows_switches_and_outlives_pruning(tmp_path):
    recommender = publish(tmp_path, OLD)
    published, first = recommender.published, recommender.model()
    second, third = write(published, NEW), write(published, OLD)
    assert published.prune(1) == [second]
    published.switch(write(published, NEW))
    assert published.prune(0) == [first.version, third]
    assert first.index.find("Title b", "track")[0].track == 1
    assert first.catalogue.describe(2).track_id == "c"
    assert ids(recommender.similar("a")) == ["0", "b", "c"]
    with pytest.raises(ItemrecError, match="no version"):
        published.switch(second)


def test_a_copy_of_the_published_folder_is_enough(genres_folder, music, tmp_path):
    copy = shutil.copytree(genres_folder / "published", tmp_path / "odd ?#% name")
    assert Recommender.open(str(copy)).for_user("ann") == music.for_user("ann")


def test_a_newer_format_is_refused(own_folder):
    (own_folder / "published/format").write_text("2\n")
    with pytest.raises(ItemrecError, match="Upgrade itemrec"):
        Recommender.open(own_folder)


def test_an_unreadable_new_version_leaves_the_old_one_answering(tmp_path, caplog):
    recommender = publish(tmp_path, OLD)
    published = recommender.published
    version = write(published, NEW)
    (published.path(version) / "vectors.npy").write_bytes(b"")
    published.switch(version)
    for _ in range(2):
        assert ids(recommender.similar("a")) == ["b", "c"]
    assert caplog.text.count("Still answering from version v0001") == 1
    with pytest.raises(ItemrecError, match="cannot be read"):
        Recommender.open(tmp_path)


@pytest.mark.parametrize("late", ["", "vectors.npy", "search"])
def test_a_version_that_is_copied_after_its_pointer_comes_into_service(tmp_path, monkeypatch, late):
    monkeypatch.setattr(following, "RETRY_SECONDS", 0)
    recommender = publish(tmp_path, OLD)
    published = recommender.published
    published.switch(version := write(published, NEW))
    part = published.path(version) / late
    on_its_way = part.rename(tmp_path / "late")
    assert ids(recommender.similar("a")) == ["b", "c"]
    on_its_way.rename(part)
    assert ids(recommender.similar("a")) == ["0", "b", "c"]
    assert recommender.model() is recommender.model()


def test_a_withdrawn_track_leaves_every_answer_at_once_and_across_versions(tmp_path):
    recommender = publish(tmp_path, OLD)
    published = recommender.published
    remember(published, [listen("u", "a", 0), listen("fan", "b", 0), listen("fan", "a", 1)])
    Published(published.folder).withdraw(["b"])
    for version in (published.current(), write(published, NEW)):
        published.switch(version)
        answers = [
            recommender.similar("a"),
            recommender.similar("Artist a"),
            recommender.radio("a"),
            recommender.radio("b"),
            recommender.for_user("u"),
            recommender.for_user("fan"),
        ]
        assert all(answers)
        assert "Title b" not in json.dumps([vars(hit) for hits in answers for hit in hits])
    assert recommender.tracks(["b"]) == [None]
    with pytest.raises(NotFound) as error:
        recommender.track("Title b")
    assert "b" not in [candidate.name for candidate in error.value.candidates]
    recommender.restore(["b"])
    assert "b" in ids(recommender.similar("a"))


@pytest.mark.parametrize("text", ['["rock-0-0"', '"rock-0-0"', '{"ids": ["a"]}', "[17]", "null"])
def test_a_damaged_list_of_withdrawals_is_not_taken_for_an_empty_one(own_folder, text):
    (own_folder / "published/withdrawn.json").write_text(text)
    with pytest.raises(ItemrecError, match="JSON list"):
        Recommender.open(own_folder)


def test_withdrawals_made_at_the_same_time_all_hold(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: Published(tmp_path).withdraw([name]), "abcdefgh"))
    assert Published(tmp_path).withdrawn() == list("abcdefgh")


def test_sessions_merge_into_one_listen_a_track(tmp_path):
    published = Published(tmp_path)
    skip = {"plays": 1, "positive": False, "skipped": True}
    remember(
        published,
        [listen("u", "a", 0), listen("u", "b", 1, **skip), listen("u", "a", 2, session=1, **skip)],
    )
    listens = read_history(published, "u")
    assert listens[["plays", "skipped", "positive"]].tolist() == [
        (1, True, False),
        (3, False, True),
    ]


def test_a_history_works_with_any_version(tmp_path):
    recommender = publish(tmp_path, OLD)
    published, old = recommender.published, recommender.model().version
    published.switch(write(published, NEW))
    remember(published, [listen("u", "0", 0), listen("u", "a", 1)])
    published.switch(old)
    assert ids(recommender.for_user("u")) == ["b", "c"]


def test_forgetting_leaves_no_byte_of_a_history_and_keeps_the_others(tmp_path):
    recommender = publish(tmp_path, OLD)
    published = recommender.published
    rows = [listen(f"u{u}", f"{u}-{t}", t) for u in range(100) for t in range(1 + u * 7 % 250)]
    remember(published, rows)
    gone = [read_history(published, f"u{user}") for user in range(0, 100, 7)]
    (published.folder / "histories/.unfinished-killed").write_bytes(gone[0].tobytes())
    assert all(forget_history(published, f"u{user}") for user in range(0, 100, 7))
    disk = b"".join(path.read_bytes() for path in (published.folder / "histories").iterdir())
    assert not any(key.tobytes() in disk for listens in gone for key in listens["key"][::5])
    assert read_history(published, "u1")["key"][0].tobytes() in disk
    assert not forget_history(published, "u0")
    with pytest.raises(NotFound, match="no history"):
        recommender.for_user("u0")
