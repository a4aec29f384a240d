import json
import shutil
import zipfile
from datetime import date

import polars as pl
import pytest

from itemrec_assets.ingest.catalogue import write_catalogue
from itemrec_assets.ingest.events import event_files, write_events
from itemrec_assets.ingest.recognise import recognise_catalogue, recognise_events
from itemrec_assets.ingest.sources import read_sources
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.settings import Settings
from itemrec_assets.project.sources import CatalogueSettings


def as_bytes(content):
    if isinstance(content, list | dict):
        content = json.dumps(content, indent=1)
    return content.encode() if isinstance(content, str) else content


class Desk:
    """A folder of a user's files, and ingest run on it as `init` and `run` do."""

    def __init__(self, root):
        self.root, self.cache = root, root / "project" / "cache"
        self.compute = Compute(1, 10**9, root / "project" / "scratch")
        self.compute.scratch.mkdir(parents=True)

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, pl.DataFrame):
            content.write_parquet(path)
        elif name.endswith(".zip") and isinstance(content, dict):
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                for member, text in content.items():
                    archive.writestr(member, as_bytes(text))
        else:
            path.write_bytes(as_bytes(content))
        return name

    def init(self, *paths, catalogue=None, ingest=None, **overrides):
        found = Settings(
            events=recognise_events(paths, self.root, overrides),
            catalogue=recognise_catalogue(CatalogueSettings(**catalogue or {}), self.root),
            ingest=ingest or {},
            splits={"start": date(2024, 1, 1), "end": date(2024, 1, 1)},
        )
        self.settings = Settings.model_validate_json(found.model_dump_json())
        return self.read()

    def read(self, forgotten=()):
        self.sources = read_sources(self.settings, self.root, self.cache, self.compute, forgotten)
        return self.sources

    def events(self, start=date(1900, 1, 1), end=date(2200, 1, 1)):
        """Sorted (user, track, time, event, ms_played, rating)."""
        out = self.root / "project" / "events"
        shutil.rmtree(out, ignore_errors=True)
        count, self.version = write_events(self.sources, start, end, out, self.compute)
        table = pl.read_parquet(event_files(out), glob=False).with_columns(
            pl.col("timestamp").dt.strftime("%F %T")
        )
        assert count == len(table)
        return table.sort(pl.all()).rows()

    def catalogue(self):
        out = self.root / "project" / "catalogue.parquet"
        self.counts = write_catalogue(self.sources, self.settings, self.root, out, self.compute)
        return {row["track_id"]: row for row in pl.read_parquet(out).to_dicts()}

    def stored(self):
        """All that the cache and the scratch folder hold, as text."""
        files = [f for top in (self.cache, self.compute.scratch) for f in top.rglob("*.*")]
        return " ".join(
            str(pl.read_parquet(f).rows())
            if f.suffix == ".parquet"
            else f.read_text("utf-8", "replace")
            for f in files
        )


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


@pytest.fixture
def new_desk(tmp_path_factory):
    return lambda: Desk(tmp_path_factory.mktemp("desk"))
