import os
import shutil
import tracemalloc

import numpy as np
import pytest
import soundfile

from itemrec_assets.features.audio import extraction
from itemrec_assets.features.audio.decoding import decode
from itemrec_assets.features.audio.extraction import extract
from itemrec_assets.features.audio.frames import Frames
from itemrec_assets.features.audio.pooling import pooled
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.extras import EXTRAS
from itemrec_tests.audio.sounds import RATE, beats, damaged_mp3, tone, write


@pytest.fixture
def music(tmp_path):
    return tmp_path / "music"


def extracted(music):
    return extract(music, music.parent / "cache", Compute(2, 10**9))


def test_concert_pitch_is_an_a_at_the_loudness_of_a_sine():
    frames = Frames.of(tone(440))
    assert frames.chroma.mean(axis=0).argmax() == 9
    assert np.median(frames.loudness) == pytest.approx(20 * np.log10(0.3 / 2**0.5), abs=0.05)


@pytest.mark.parametrize("tempo", [90, 120, 144])
def test_the_tempo_of_a_steady_beat(tempo):
    assert Frames.of(beats(tempo)).tempo == pytest.approx(tempo, rel=0.03)


def test_the_frames_agree_with_librosa():
    """These means are librosa 0.11's. The benchmark compares every frame of real music."""
    expected = {
        "mfcc": [-355.025, 126.402, 56.704, -8.982, -36.602, -24.781, 0.718],
        "contrast": [18.151, 25.57, 34.447, 39.053, 13.094, 13.261, 13.339],
        "chroma": [0.028, 0.036, 0.013, 0.21, 1.0, 0.226, 0.01],
    }
    frames = Frames.of(beats(120, seconds=4))._asdict()
    for name, means in expected.items():
        assert frames[name].mean(axis=0)[:7] == pytest.approx(
            means, abs=0.05 if name == "contrast" else 0.002
        )


def test_turning_down_changes_only_the_loudness():
    loud, quiet = pooled(beats(120)), pooled(beats(120) / 10)
    assert quiet[:-1] == pytest.approx(loud[:-1], abs=0.05)
    assert quiet[-1] == pytest.approx(loud[-1] - 20, abs=1e-3)


@pytest.mark.parametrize("suffix", ["wav", "flac", "ogg", "mp3"])
def test_each_format_gives_its_sound_and_its_tags(music, suffix):
    stereo = np.column_stack([tone(440, 2, 44_100), np.zeros(88_200, np.float32)])
    tags = {"title": "Song", "artist": "Band", "album": "Record", "genre": "Jazz", "date": "1959"}
    write(music / f"a.{suffix}", stereo, 44_100, **tags)
    row = extracted(music)[0].row(0, named=True)
    assert [row[key] for key in ("title", "artist", "album")] == ["Song", "Band", "Record"]
    assert (row["tags"], row["year"]) == (["jazz"], 1959)
    assert row["duration_ms"] == pytest.approx(2000, abs=100)
    assert row["sound"][-1] == pytest.approx(20 * np.log10(0.15 / 2**0.5), abs=0.7)


def test_each_bad_file_is_reported_and_stops_nothing(music):
    write(music / "good.wav", tone(440))
    write(music / "silent.wav", np.zeros(2 * RATE))
    write(music / "short.wav", tone(440, 0.2))
    soundfile.write(music / "nan.wav", np.full(2 * RATE, np.nan), RATE, "FLOAT")
    soundfile.write(music / "huge.wav", tone(440) * 1e30, RATE, "FLOAT")
    whole = write(music / "cut.flac", beats(120)).read_bytes()
    (music / "cut.flac").write_bytes(whole[:3000])
    (music / "empty.ogg").touch()
    (music / "other.m4a").write_bytes(b"\0\0\0 ftypM4A ")
    (music / "cover.jpg").touch()
    (music / "loop").symlink_to(music)
    table = extracted(music)[0]
    faults = dict(table.select("file", "fault").rows())
    assert faults == {
        "cut.flac": "is damaged, or is not WAV, FLAC, Ogg or MP3",
        "empty.ogg": "is damaged, or is not WAV, FLAC, Ogg or MP3",
        "good.wav": None,
        "huge.wav": None,
        "nan.wav": "has samples that are not numbers",
        "other.m4a": "is in another format: convert it to FLAC",
        "short.wav": "is shorter than a second",
        "silent.wav": "is silent",
    }
    assert table["sound"].drop_nulls().explode().is_finite().all()


def test_the_decoder_keeps_its_notes_on_a_damaged_mp3_to_itself(music, capfd):
    decode(damaged_mp3(music / "holed.mp3", beats(120)))
    assert capfd.readouterr().err
    assert extracted(music)[0]["fault"].to_list() == [None]
    os.write(2, b"afterwards")
    assert capfd.readouterr().err == "afterwards"


def test_a_file_is_heard_whatever_the_bytes_of_its_name(music):
    file = write(music / "a.wav", tone(440, 2)).rename(music / os.fsdecode(b"caf\xe9.wav"))
    assert decode(file).duration_ms == 2000


def test_three_hours_take_the_memory_of_half_a_minute(tmp_path):
    with soundfile.SoundFile(tmp_path / "long.wav", "w", 1000, 1, "PCM_U8") as file:
        for _ in range(18):
            file.write(np.tile(tone(100, 1, 1000), 600))
    tracemalloc.start()
    samples, duration_ms = decode(tmp_path / "long.wav")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(samples), duration_ms) == (30 * RATE, 3 * 3_600_000)
    assert peak < 8e6


def test_only_new_content_is_decoded(music, monkeypatch):
    monkeypatch.setattr(extraction, "FILES_A_SHARD", 2)
    for place in range(5):
        write(music / f"{place}.wav", tone(200 + 50 * place))
    first, decoded = extracted(music)
    assert decoded == 5
    (music / "0.wav").rename(music / "renamed.wav")
    shutil.copy(music / "1.wav", music / "copy.wav")
    os.utime(music / "2.wav", (0, 0))
    write(music / "3.wav", tone(1000))
    (music / "4.wav").unlink()
    second, decoded = extracted(music)
    before, after = (dict(table.select("file", "sound").rows()) for table in (first, second))
    assert decoded == 1
    assert set(after) == {"1.wav", "2.wav", "3.wav", "copy.wav", "renamed.wav"}
    assert (after["renamed.wav"], after["copy.wav"]) == (before["0.wav"], before["1.wav"])
    assert after["3.wav"] != before["3.wav"]


def test_a_missing_folder_and_a_missing_extra_are_named(music, monkeypatch):
    with pytest.raises(ItemrecError, match="is not a folder"):
        extracted(music)
    monkeypatch.setitem(EXTRAS, "audio", ("not_installed",))
    with pytest.raises(ItemrecError, match=r"\[audio\] extra .*pip install .*not_installed"):
        extracted(music)
