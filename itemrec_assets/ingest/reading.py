"""Reads one file into its shard of the cache: events by month, its tracks, and its rejects."""

import logging
import shlex
import shutil
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import batched
from math import ceil
from pathlib import Path

import duckdb
import numpy as np
import polars as pl

from itemrec_assets.ingest.formats import FORMATS
from itemrec_assets.ingest.mapping import (
    NOT_JSON,
    ON_PURPOSE,
    PRIVATE,
    UNKNOWN_EVENT,
    Mapping,
    layout_of,
)
from itemrec_assets.ingest.parts import Part, parts_of, stamp
from itemrec_assets.ingest.private import write_digests
from itemrec_assets.ingest.rejects import joined, rejects_table
from itemrec_assets.ingest.repeats import each_once, runs_of, write_repeats, write_runs
from itemrec_assets.ingest.scan import scanning
from itemrec_assets.ingest.shards import NO_TRACKS, Day, FileReport, Shard
from itemrec_assets.ingest.values import define_macros
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.files import replacing_folder
from itemrec_assets.project.progress import progress
from itemrec_assets.project.rows import count_rows
from itemrec_assets.project.sql import PARQUET, literal, parquet
from itemrec_assets.project.tables import EVENT_KINDS

logger = logging.getLogger(__name__)

REPEATED = "identical to another row"
REPORT = "report.json"
FILES_A_TASK = 8  # for each thread
LEAST_A_FILE = 500_000_000  # bytes of memory


def read_shards(
    shards: Sequence[Shard], folder: Path, compute: Compute, forgotten: Sequence[str]
) -> list[FileReport]:
    """A report of each. Only those that the cache lacks are read."""
    fresh: dict[str, FileReport] = {}
    if new := [shard for shard in shards if not (folder / shard.name).exists()]:
        size = min(FILES_A_TASK * compute.threads, ceil(len(new) / compute.shard_count(0)))
        tasks = batched(new, size, strict=False)
        for reports in compute.map(partial(_read_some, folder, forgotten), tasks):
            fresh |= {report.shard: report for report in reports}
    return [
        fresh.get(shard.name)
        or FileReport.model_validate_json((folder / shard.name / REPORT).read_bytes())
        for shard in shards
    ]


def _read_some(
    folder: Path, forgotten: Sequence[str], shards: Sequence[Shard], compute: Compute
) -> list[FileReport]:
    """Side by side, since much of the work on a file takes one thread. A large file gets more."""
    at_once = max(1, min(compute.threads, len(shards), compute.room // LEAST_A_FILE))
    memory = compute.memory - compute.room + compute.room // at_once
    total = sum(shard.size for shard in shards) or 1

    def read(shard: Shard) -> FileReport:
        threads = max(compute.threads // at_once, ceil(compute.threads * shard.size / total))
        share = replace(compute, threads=threads, memory=memory)
        return _read_shard(shard, folder, share, forgotten)

    with ThreadPoolExecutor(at_once) as pool:  # one file alone is read where Ctrl-C can stop it
        return list((pool.map if at_once > 1 else map)(read, shards))


def _read_shard(
    shard: Shard, folder: Path, compute: Compute, forgotten: Sequence[str]
) -> FileReport:
    progress(f"Reading {shard.file}")
    if isinstance(shard.file, Path):
        compute.require_shared(shard.file)
    before = stamp(shard.file, anew=True)
    with replacing_folder(folder / shard.name) as draft, compute.duckdb() as db:
        define_macros(db)
        reader = _Reader(db, shard, draft, compute, forgotten)
        try:
            for part in parts_of(shard.file, shard.source.include):
                reader.read(part)
        finally:
            _check_unchanged(shard, before)  # the better explanation of any other fault
        report = reader.finish()
        (draft / REPORT).write_text(report.model_dump_json(), "utf-8")
    return report.model_copy(update={"fresh": True})


def _check_unchanged(shard: Shard, before: tuple[int, int]) -> None:
    if stamp(shard.file, anew=True) != before:
        raise ItemrecError(
            f"{shard.file} changed while it was read. Run again once it is written, or write "
            "files under a name that ends in .tmp and rename them when they are whole."
        )


class _Reader:
    def __init__(
        self,
        db: duckdb.DuckDBPyConnection,
        shard: Shard,
        draft: Path,
        compute: Compute,
        forgotten: Sequence[str],
    ) -> None:
        self.db, self.shard, self.draft = db, shard, draft
        self.compute, self.forgotten = compute, forgotten
        self.bins = draft / "bins"
        self.bins.mkdir()
        self.rows = 0
        self.left_out: Counter[str] = Counter()
        self.rejects: list[pl.DataFrame] = []
        self.named: set[Path] = set()
        self.private: list[Path] = []

    def read(self, part: Part) -> None:
        """One pass sorts the rows into months and faults. Only rejects take a second, for lines."""
        source = self.shard.source
        layout = layout_of(part, source)
        if layout.kind == "empty":
            logger.warning("%s is empty", part)
            return
        self.db.execute(f"SET TimeZone = {literal(source.timezone)}")
        with scanning(self.db, layout, self.compute, "events") as scan:
            mapping = Mapping(scan, source, self.shard.keep_private, self.forgotten)
            out = self.bins / str(len(self.rejects))
            scan.forget_faults()
            events = mapping.events(self.shard.private_copies)
            [(rows,)] = self.db.execute(
                f"COPY ({events}) TO {literal(out)} ({PARQUET}, PARTITION_BY bin)"
            ).fetchall()
            if mapping.describes_tracks:
                self.named.add(out)
            self._account(mapping, rows, out)

    def _account(self, mapping: Mapping, rows: int, out: Path) -> None:
        scan, rejected = mapping.scan, []
        for number, reason in mapping.faults.items():
            if not (files := list(out.glob(f"bin={number}/*"))):
                continue
            if reason == UNKNOWN_EVENT:
                raise self._unknown_events(mapping, number)
            if reason in ON_PURPOSE + FORMATS[self.shard.source.format].expected:
                self.left_out[reason] += count_rows(files)
            else:
                rejected.append(number)
            if reason == PRIVATE:  # out of the way of the months, until `finish` digests them
                self.private += files[0].parent.rename(self.bins / f"private-{out.name}").iterdir()
            else:
                shutil.rmtree(files[0].parent)
        ordinals, reasons = np.zeros(0, int), []
        if rejected:
            scan.forget_faults()
            found = self.db.execute(
                f"""SELECT ordinality, bin FROM ({mapping.rows(numbered=True)})
                WHERE bin IN ({", ".join(map(str, rejected))})"""
            ).fetchnumpy()
            ordinals = np.asarray(found["ordinality"])
            reasons = [mapping.faults[number] for number in found["bin"].tolist()]
        lines, malformed = scan.lines(rows, ordinals)
        faults = list(zip(lines.tolist(), reasons, strict=True))
        broken = malformed + [fault for fault in faults if fault[1] == NOT_JSON]
        scan.check_whole(max((line for line, _ in broken), default=-1))
        self.rows += rows + len(malformed)
        self.rejects.append(rejects_table(scan.layout.part, faults + malformed))

    def _unknown_events(self, mapping: Mapping, number: int) -> ItemrecError:
        names = self.db.execute(
            f"""SELECT left(raw_event, 60), count() AS n FROM ({mapping.rows()})
            WHERE bin = {number} GROUP BY ALL ORDER BY n DESC, 1 LIMIT 10"""
        ).fetchall()
        shown = ", ".join(f"{name!r} in {count:,} row{'s' * (count > 1)}" for name, count in names)
        answer = shlex.quote(f"events.event_names.{names[0][0]}=ignore")
        return ItemrecError(
            f"{mapping.scan.layout.part} has event names that are not known: {shown}. "
            f"Say what each means, as in --set {answer}. "
            f"The choices are {', '.join(EVENT_KINDS)} and ignore."
        )

    def finish(self) -> FileReport:
        if self.private:
            write_digests(self.db, self.private, self.draft)
        self._write_tracks()
        days: dict[int, Day] = {}
        for month in sorted({folder.name for folder in self.bins.glob("*/bin=*")}):
            files = sorted(self.bins.glob(f"*/{month}/*"))
            days |= self._write_month(files, month.removeprefix("bin="))
        shutil.rmtree(self.bins)
        rejects = joined(self.rejects)
        rejects.write_parquet(self.draft / "rejects.parquet")
        return FileReport(
            path=str(self.shard.file),
            format=self.shard.source.format,
            rows=self.rows,
            rejected_for=dict(sorted(rejects["reason"].value_counts().iter_rows())),
            left_out=dict(self.left_out),
            shard=self.shard.name,
            named=bool(self.named),
            days=days,
        )

    def _write_tracks(self) -> None:
        """Each way in which the file describes a track, and how often."""
        ways = [NO_TRACKS]
        for out in self.bins.iterdir():
            if not (files := list(out.glob("*/*"))):
                continue
            if out in self.named:
                ways.append(f"""
                    SELECT * REPLACE (
                        tidy(title) AS title, tidy(artist) AS artist, tidy(album) AS album)
                    FROM (SELECT track_id, title, artist, album, duration_ms, podcast,
                        count() AS plays, min(timestamp) AS first_heard
                    FROM {parquet(files)} GROUP BY ALL)""")
            else:
                ways.append(f"SELECT DISTINCT track_id FROM {parquet(files)}")
        union = " UNION ALL BY NAME ".join(f"({way})" for way in ways)
        self.db.execute(f"COPY ({union}) TO {literal(self.draft / 'tracks.parquet')} ({PARQUET})")

    def _write_month(self, files: list[Path], month: str) -> dict[int, Day]:
        """A month in which no row is repeated is kept as it was written."""
        out, table = self.draft / f"{month}.parquet", self.bins / "repeats.parquet"
        days = write_runs(self.db, files, self.draft, month)
        repeats = [table] if write_repeats(runs_of(self.draft, month), table) else []
        if repeats or self.named or len(files) > 1:
            query = each_once(parquet(files), repeats)
            self.db.execute(f"COPY ({query}) TO {literal(out)} ({PARQUET})")
        else:
            files[0].rename(out)
        if repeats:
            self.left_out[REPEATED] += sum(rows for rows, *_ in days.values())
            days = write_runs(self.db, [out], self.draft, month)
            self.left_out[REPEATED] -= sum(rows for rows, *_ in days.values())
        return days
