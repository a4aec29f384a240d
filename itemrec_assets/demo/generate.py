"""Writes a synthetic listening log and its catalogue, as a music service might hand them over."""

import logging
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from itemrec_assets.demo.catalogue import MIN_TRACKS, PUBLIC_COLUMNS, make_catalogue
from itemrec_assets.demo.clips import write_clips
from itemrec_assets.demo.events import Log
from itemrec_assets.demo.graph import make_graph
from itemrec_assets.demo.side_information import make_audio_features, make_tags
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.files import replacing_file, replacing_folder

DEFAULT_EVENTS = 300_000
EVENTS_A_USER = 200
MAX_CSV_TRACKS = 50_000

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class DemoFiles:
    events: Path
    """A folder of Parquet files, each with all the events of some users."""
    tracks: Path
    """CSV, or Parquet for a large catalogue."""
    tags: Path
    audio_features: Path
    knowledge: Path
    """A folder with a table of entities and one of edges."""
    audio: Path | None
    """A folder of short clips, if they were asked for."""


def write_demo(
    folder: Path,
    *,
    events: int = DEFAULT_EVENTS,
    tracks: int | None = None,
    users: int | None = None,
    months: int = 5,
    seed: int = 0,
    clips: bool = False,
) -> DemoFiles:
    """Writes exactly `events` events, from 2024-01-01 on. The same arguments give the same bytes.

    The truth about the tracks is `make_catalogue(tracks, months=months, seed=seed)`.
    """
    _require("events", events, 1)
    tracks = tracks_for(events) if tracks is None else tracks
    users = users_for(events) if users is None else users
    _require("tracks", tracks, MIN_TRACKS)
    _require("users", users, 1)
    _require("months", months, 1)
    _require("seed", seed, 0)

    catalogue = make_catalogue(tracks, months=months, seed=seed)
    log = Log(catalogue, events=events, users=users, months=months, seed=seed)
    files = DemoFiles(
        events=folder / "events",
        tracks=folder / ("tracks.csv" if tracks <= MAX_CSV_TRACKS else "tracks.parquet"),
        tags=folder / "tags.csv",
        audio_features=folder / "audio_features.csv",
        knowledge=folder / "knowledge",
        audio=folder / "audio" if clips else None,
    )
    _write_table(catalogue.select(PUBLIC_COLUMNS).sort("track_id"), files.tracks)
    _write_table(make_tags(catalogue, seed=seed), files.tags)
    _write_table(make_audio_features(catalogue, seed=seed), files.audio_features)
    for name, table in zip(("entities", "edges"), make_graph(catalogue, seed=seed), strict=True):
        _write_table(table, files.knowledge / f"{name}.csv")
    if files.audio:
        with replacing_folder(files.audio) as draft:
            write_clips(catalogue, draft, seed=seed)
    with replacing_folder(files.events) as draft:
        for index in range(log.shards):
            log.shard(index).write_parquet(draft / f"part-{index:05d}.parquet")
            logger.info("Wrote part %d of %d of the synthetic log", index + 1, log.shards)
    return files


def tracks_for(events: int) -> int:
    """4,000 for the default log, and a million for 100M events."""
    return max(MIN_TRACKS, round(4000 * (events / DEFAULT_EVENTS) ** 0.85), events // 100)


def users_for(events: int) -> int:
    """A small log has lighter users, so that its tracks still reach enough listeners."""
    return max(min(-(-events // 100), 250), events // EVENTS_A_USER)


def _require(name: str, value: int, least: int) -> None:
    if value < least:
        raise ItemrecError(f"The demo cannot be made with {name}={value}. Use {least} or more.")


def _write_table(table: pl.DataFrame, target: Path) -> None:
    with replacing_file(target) as draft:
        if target.suffix == ".csv":
            table.write_csv(draft)
        else:
            table.write_parquet(draft)
