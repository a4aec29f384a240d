"""A first run on each real log, with nothing but `init` and `run`: its time, and its report."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import itemrec, seconds_to_run

LOGS = {
    "xiami": "--events {}/events.parquet --tracks {}/tracks.parquet"
    " --set positives.min_full_listens=1",
    "playlists": "--events {}/events.parquet --tracks {}/tracks.parquet --tags {}/tags.parquet"
    " --audio-features {}/audio_features.csv",
    "lastfm-2009": "--events {}/listens.tsv.gz",
    "movielens-small": "--events {}/ratings.csv --tracks {}/movies.csv --tags {}/tags.csv",
}


def main(names: list[str]) -> None:
    if not (data := os.environ.get("ITEMREC_TEST_DATA")):
        print("Skipped: ITEMREC_TEST_DATA is not set.")
        return
    for name in names or LOGS:
        with TemporaryDirectory() as folder:
            itemrec("init", folder, *(word.format(Path(data, name)) for word in LOGS[name].split()))
            print(f"# {name}: a first run takes {seconds_to_run(Path(folder)):.0f} s\n")
            print(itemrec("-C", folder, "report"))


if __name__ == "__main__":
    main(sys.argv[1:])
