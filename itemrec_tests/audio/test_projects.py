"""Whole projects with audio, driven as a user drives them."""

import os
import shutil
import sys

import numpy as np
import polars as pl
import pytest
import soundfile

from itemrec_assets import Recommender
from itemrec_assets.cli.demo_project import ensure_demo
from itemrec_assets.defs.audio_report import audio_comparison
from itemrec_assets.defs.interactions import training_of
from itemrec_assets.defs.models import MODELS, audio_embedding
from itemrec_assets.defs.stage import Snapshot, StageConfig
from itemrec_assets.demo.catalogue import make_catalogue
from itemrec_assets.demo.generate import tracks_for, write_demo
from itemrec_assets.evaluation import audio as audio_figures
from itemrec_assets.features.audio.encoder import load_encoders
from itemrec_assets.models.audio.listening import learn_encoders
from itemrec_assets.models.similarity import Embedding
from itemrec_assets.project.extras import EXTRAS
from itemrec_assets.project.layout import Project
from itemrec_assets.serving.release import read_version
from itemrec_assets.serving.search import taste
from itemrec_assets.serving.versions import Published
from itemrec_tests.audio.sounds import beats, damaged_mp3, tone, write
from itemrec_tests.processes import eventually, listening
from itemrec_tests.projects import QUICK, built_by, edit, exported, itemrec, itemrec_json, sensor_of

EVENTS = 20_000
GENRES = dict(make_catalogue(tracks_for(EVENTS), months=3).select("track_id", "genre").rows())
BANDS = {"Low": (110, 1, "drone"), "Middle": (440, 6, "drone"), "High": (1500, 3, "whistle")}


def ids(hits):
    return [hit["track_id"] for hit in hits]


@pytest.fixture(scope="module")
def heard(tmp_path_factory):
    """A log, its catalogue, and clips of some of its tracks and of some strangers'."""
    root = tmp_path_factory.mktemp("heard")
    files = write_demo(root / "given", events=EVENTS, months=3, clips=True)
    options = ["--events", files.events, "--tracks", files.tracks, "--tags", files.tags]
    options += [word for setting in QUICK for word in ("--set", setting)]
    itemrec("init", root, *options, "--audio", files.audio)
    itemrec("-C", root, "run")
    return root


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    root = tmp_path_factory.mktemp("library")
    for band, (hertz, harmonics, genre) in BANDS.items():
        for song in range(4):
            samples = tone(hertz * (1 + song / 20), harmonics=harmonics)
            tags = {"title": f"Song {song}", "artist": band, "genre": genre}
            write(root / "music" / band / f"{song}.flac", samples, **tags)
    (root / "music" / "broken.ogg").write_text("not music")
    itemrec("init", root, "--audio", root / "music")
    assert "'broken.ogg' is damaged" in itemrec("-C", root, "run").stderr
    return root


def test_a_stranger_is_placed_among_its_genre_and_reaches_its_lists(heard):
    neighbours = exported(heard, "neighbours", "-n", 20)
    for genre, _ in pl.Series(GENRES.values()).value_counts(sort=True).head(2).rows():
        stranger = f"Unsigned {genre} act - Sketch.wav"
        like = ids(itemrec_json("-C", heard, "similar", stranger, "-n", 10))
        hosts = neighbours.filter(similar_id=stranger)["track_id"]
        for tracks in like, hosts:
            assert np.mean([GENRES[track] == genre for track in tracks if track in GENRES]) > 0.5


def test_a_splits_network_learns_from_its_warm_tracks_alone(heard):
    step = Snapshot(Project.open(heard)).steps(audio_embedding)[-1]
    training, itemx = training_of(step), Embedding.load(step.read(MODELS["itemx"]))
    garbled = training.tracks.select(
        pl.when(pl.Series(training.warm)).then("sound").otherwise(pl.col("sound").list.reverse())
    ).to_series()
    training.tracks.replace_column(training.tracks.columns.index("sound"), garbled)
    again = learn_encoders(training, itemx, step.project.settings.model)["sound"]
    assert again.direct == pytest.approx(load_encoders(step.folder)["sound"].direct, abs=1e-5)


def test_the_published_folder_alone_finds_the_original_of_a_quieter_copy(heard, tmp_path):
    published = shutil.copytree(heard / "published", tmp_path / "published")
    original = min((heard / "given" / "audio").glob("t*.wav"))
    samples, rate = soundfile.read(original)
    copy = write(tmp_path / "copy.ogg", samples / 3, rate)
    assert ids(itemrec_json("-C", published, "similar", "--audio-file", copy))[0] == original.stem
    hits = Recommender.open(published).similar_to_file(copy, exclude=[original.stem])
    assert original.stem not in [hit.track_id for hit in hits]
    tracks = read_version(Published(published), "v0001").tracks
    assert tracks.filter(track_id=original.stem)["audio_file"].item() == str(original)


@pytest.mark.parametrize("candidates", [20, 5000])
def test_search_retrieves_by_the_cells_of_a_sound(heard, monkeypatch, candidates):
    monkeypatch.setattr(taste, "CANDIDATES", candidates)
    monkeypatch.setattr(taste, "LEADERS", 1)
    recommender = Recommender.open(heard)
    for file in sorted((heard / "given" / "audio").glob("Unsigned*"))[:3]:
        nearest = {
            hit.track_id for hit in recommender.similar_to_file(file, 30, per_artist=0, per_album=0)
        }
        found = recommender.search(audio_file=file, n=5)
        assert len(nearest.intersection(hit.track_id for hit in found)) >= 4


def test_the_report_sets_listening_beside_audio(heard):
    audio = itemrec_json("-C", heard, "report")["audio"]
    bins = [row for row in audio["rows"] if row["seeds"].startswith("bin")]
    assert bins and all(row["mpr_audio_alone"] < 0.45 for row in bins)
    assert any(row["mpr_listening"] != row["mpr_with_audio"] for row in bins)
    assert (heard / audio["picture"]).read_bytes().startswith(b"\x89PNG")
    assert "Listening alone and with audio" in itemrec("-C", heard, "report").stdout
    assert built_by(heard) == set()


def test_a_large_log_is_compared_on_a_sample_of_its_people(heard, tmp_path, monkeypatch):
    step = Snapshot(Project.open(heard)).steps(audio_comparison)[-1]
    monkeypatch.setattr(audio_figures, "MOST_LISTENS", 0)
    monkeypatch.setattr(audio_figures, "SAMPLED_LISTENS", training_of(step).count("listens") // 2)
    table = audio_comparison.build(step, tmp_path, StageConfig())["figures"]
    assert "one person in 2," in table
    assert "| bin " in table


def test_a_music_folder_alone_gives_similar_radio_search_and_tags(library):
    def ask(*words):
        return itemrec_json("-C", library, *words)

    assert {hit["artist"] for hit in ask("similar", "Low - Song 0", "-n", 3)} == {"Low"}
    by_audio = ask("similar", "Low/0.flac", "--similarity", "audio", "-n", 3)
    assert set(ids(by_audio)) == {"Low/1.flac", "Low/2.flac", "Low/3.flac"}
    assert ask("radio", "--like", "High", "--dislike", "Low")[0]["artist"] == "High"
    assert ids(ask("search", "middle song 2"))[0] == "Middle/2.flac"
    new = write(library / "new.wav", tone(1600, harmonics=3))
    assert [tag["name"] for tag in ask("tag", "--audio-file", new)] == ["whistle", "drone"]
    assert ask("tag", "Low/1.flac")[0]["name"] == "drone"
    assert len(exported(library, "vectors")) == 12
    assert ask("models")[0]["last_event"] is None
    assert "stale" not in itemrec("-C", library, "status").stdout


@pytest.mark.parametrize("command", ["similar", "search", "tag"])
def test_a_query_by_a_damaged_mp3_prints_only_its_answer(library, tmp_path, capfd, command):
    file = damaged_mp3(tmp_path / "holed.mp3", beats(120))
    assert itemrec_json("-C", library, command, "--audio-file", file)
    itemrec("-C", library, command, "--audio-file", file, "-n", 0, code=2)
    os.write(2, b"afterwards")
    assert capfd.readouterr().err == "afterwards"


def test_what_needs_a_log_says_so(library, tmp_path):
    for words in (
        ["report"],
        ["run", "--all"],
        ["export", "events", "--out", tmp_path / "events.csv"],
    ):
        assert "needs a log" in itemrec("-C", library, *words, code=1).stderr


def test_the_sensor_sees_new_music(library, tmp_path):
    root = shutil.copytree(library, tmp_path / "library")
    launches = sensor_of(root)
    assert [launches() for _ in range(3)] == [False, True, False]
    write(root / "music" / "more.wav", tone(300))
    assert [launches() for _ in range(3)] == [False, True, False]


def test_a_library_follows_its_folder_and_can_gain_a_log(library, tmp_path):
    root = shutil.copytree(library, tmp_path / "library")
    write(root / "music" / "more.wav", tone(300))
    assert "library_model" in built_by(root)
    assert built_by(root) == set()
    tracks = [f"{band}/{song}.flac" for band in BANDS for song in range(4)]
    plays = [
        f"{user},{track},2024-01-01T10:{minute:02}:00Z,like"
        for user in range(6)
        for minute, track in enumerate(tracks)
    ]
    (root / "log.csv").write_text("\n".join(["user_id,track_id,timestamp,event", *plays]))
    settings = (root / "itemrec.toml").read_text().replace("events = []", "")
    (root / "itemrec.toml").write_text(settings + '\n[[events]]\npath = "log.csv"\n')
    assert "published_model" in built_by(root)
    found = itemrec_json("-C", root, "similar", "--audio-file", root / "music" / "more.wav")
    assert ids(found)[0] == "more.wav"


def test_the_ui_reloads_when_a_library_gains_a_log(library, tmp_path):
    root = shutil.copytree(library, tmp_path / "library")

    def shows(asset):
        query = {"query": "{ assetNodes { assetKey { path } } }"}
        return eventually(lambda: asset in ui.post("/graphql", json=query).text, 60)

    with listening([sys.executable, "-m", "itemrec_assets.cli", "-C", str(root), "ui"]) as ui:
        assert shows("library_model")
        edit(root, "events = []", 'events = [{ path = "log.csv" }]')
        assert shows("published_model")


def test_a_query_that_cannot_be_answered_says_why(library, finished):
    def refusal(root, file):
        return itemrec("-C", root, "similar", "--audio-file", file, code=1).stderr

    assert "broken.ogg is damaged" in refusal(library, library / "music" / "broken.ogg")
    assert "There is no file" in refusal(library, library / "absent.mp3")
    assert "knows no audio" in refusal(finished, library / "music" / "Low" / "0.flac")


def test_without_the_extra_the_demo_has_no_clips(tmp_path, monkeypatch):
    monkeypatch.setitem(EXTRAS, "audio", ("not_installed",))
    settings = ensure_demo(tmp_path, events=3000).settings
    assert settings.audio.folder is None and settings.catalogue.audio_features
    assert "[audio]" in itemrec("init", tmp_path / "b", "--audio", tmp_path, code=1).stderr
