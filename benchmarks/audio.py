"""Audio: on real soundtracks, and on the playlists' descriptors. Name one part to run only it.

ITEMREC_TEST_AUDIO names the folder of soundtracks, which docs/audio.md says how to make.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.audio_parts.descriptors import playlists
from benchmarks.audio_parts.soundtracks import originals, same_artist, soundtracks, speed


def on_soundtracks(folder: Path, scratch: Path) -> None:
    tracks = soundtracks(folder, scratch)
    print(speed(tracks, scratch), same_artist(tracks), originals(tracks, scratch), sep="\n\n")


def on_descriptors(data: Path, scratch: Path) -> None:
    print(playlists(data / "playlists", scratch))


PARTS = {
    "soundtracks": ("ITEMREC_TEST_AUDIO", on_soundtracks),
    "descriptors": ("ITEMREC_TEST_DATA", on_descriptors),
}


def main(names: list[str]) -> None:
    for name in names or PARTS:
        variable, measure = PARTS[name]
        print(f"\n## Audio: {name}\n")
        if not (folder := os.environ.get(variable)):
            print(f"Skipped: {variable} is not set.")
            continue
        with TemporaryDirectory() as scratch:
            measure(Path(folder).absolute(), Path(scratch))


if __name__ == "__main__":
    main(sys.argv[1:])
