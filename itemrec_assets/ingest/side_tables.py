"""The user's tables about tracks (catalogue, tags, audio descriptors), loaded into DuckDB."""

import logging
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np
import polars as pl

from itemrec_assets.ingest.columns import (
    TRACK_COLUMNS,
    Columns,
    guess,
    key,
    listed,
    names_a_track,
    present,
    vocabulary,
)
from itemrec_assets.ingest.layout import Layout, read_layout
from itemrec_assets.ingest.mapping import NOT_JSON, missing
from itemrec_assets.ingest.parts import find_parts
from itemrec_assets.ingest.rejects import rejects_table
from itemrec_assets.ingest.scan import Scan, scanning
from itemrec_assets.ingest.values import define_macros, number_reader, order_in_column
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.sources import CatalogueSettings
from itemrec_assets.project.sql import literal

logger = logging.getLogger(__name__)

TAG = ("tag", "tag_name", "genre", "label")
TAG_LISTS = ("tags", "genres", "labels")
WEIGHT = ("weight", "count", "score", "relevance", "tag_count", "tag_weight")
NOT_A_MEASURE = re.compile(r"|index|unnamed:\d+|indexlevel\d+|(user|artist|album|tag)id|timestamp")
NOTHING = r"0+([.,]0*)?|-[\d.,]+"
NO_ID = "no track id"
IS_MEASURE = 0.5
"""A column is numeric if more than this share of its values are numbers."""


class Loaded(NamedTuple):
    """What was wrong in one file. A mild fault costs a row one value, and not its place."""

    file: str
    rows: int
    rejects: pl.DataFrame
    mild: int


def track_layouts(path: str, settings: CatalogueSettings, root: Path) -> list[Layout]:
    words = [*vocabulary(TRACK_COLUMNS, listed(settings.columns)), *TAG, *settings.features]
    layouts = [
        read_layout(part, words, settings.encoding, "catalogue") for part in find_parts(path, root)
    ]
    for layout in layouts:
        if layout.kind == "empty":
            raise ItemrecError(f"{layout.part} is empty. Export it again, or do without it.")
    return layouts


def track_columns(
    layout: Layout, settings: CatalogueSettings, is_catalogue: bool = True
) -> Columns:
    """Tags and descriptors may name their tracks as the catalogue does, or in the usual ways."""
    given = {}
    for role, names in listed(settings.columns).items():
        found = present(names, layout.names)
        if is_catalogue and names and not found:
            raise missing(layout, f'has no column "{names[0]}"', f"catalogue.columns.{role}=NAME")
        if is_catalogue or (found and role == "track_id"):
            given[role] = found
    columns = guess(TRACK_COLUMNS, layout.names, given) | given
    if not names_a_track(columns):
        raise missing(layout, "has no column for the track_id", "catalogue.columns.track_id=NAME")
    return columns


class SideTables:
    def __init__(
        self,
        db: duckdb.DuckDBPyConnection,
        settings: CatalogueSettings,
        root: Path,
        compute: Compute,
    ) -> None:
        self.db, self.settings, self.root, self.compute = db, settings, root, compute
        self.loaded: list[Loaded] = []
        self._cells: list[str] = []
        define_macros(db)
        db.execute("""
            CREATE TABLE listed (track_id TEXT, title TEXT, artist TEXT, creators TEXT[],
                album TEXT, duration_ms BIGINT, release_date DATE, podcast BOOLEAN, tags TEXT[],
                features TEXT[], numbers DOUBLE[]);
            CREATE TABLE tagged (track_id TEXT, tags TEXT[]);
            CREATE TABLE described (track_id TEXT, descriptors FLOAT[])
        """)

    def load_tracks(self) -> None:
        self._load(self.settings.tracks, self._tracks)

    def load_all(self) -> None:
        self.load_tracks()
        self._load(self.settings.tags, self._tags)
        self._load(self.settings.audio_features, self._descriptors)
        lengths = self.db.execute("SELECT DISTINCT len(descriptors) FROM described").fetchall()
        if len(lengths) > 1:
            raise ItemrecError(
                f"{self.settings.audio_features} has rows of {lengths[0][0]} and of "
                f"{lengths[1][0]} descriptors. Give every track the same number of them."
            )

    def _load(self, path: str | None, fill: Callable[[Scan], dict[str, str]]) -> None:
        """`fill` makes the table `cells`, takes what it needs, and names the mild faults."""
        for layout in track_layouts(path, self.settings, self.root) if path else ():
            with scanning(self.db, layout, self.compute, "catalogue") as scan:
                self._account(scan, fill(scan))

    def _read(self, scan: Scan, columns: Columns, cells: Mapping[str, str]) -> None:
        artist, title = (scan.column(*columns.get(role, ())) for role in ("artist", "title"))
        ids = columns.get("track_id")
        identity = scan.column(*ids) if ids else f"name_id({artist}, {title})"
        named = ", ".join(f"{sql} AS {name}" for name, sql in cells.items())
        scan.forget_faults()
        self.db.execute(f"""
            CREATE OR REPLACE TABLE everything AS
            SELECT ordinality, {identity} AS track_id, {named}, {scan.not_a_record} AS not_a_record,
                {identity} = {literal(ids[0] if ids else None)}
                    OR ({identity} = 'Total' AND {title} IS NULL) AS is_header
            FROM {scan.rows(numbered=True)};
            CREATE OR REPLACE VIEW cells AS
            FROM everything WHERE track_id IS NOT NULL AND is_header IS NOT true
        """)
        self._cells = list(cells)

    def _account(self, scan: Scan, mild: Mapping[str, str]) -> None:
        nothing = " AND ".join(f"{name} IS NULL" for name in self._cells)
        tests = " ".join(f"WHEN {test} THEN {literal(why)}" for why, test in mild.items())
        found = self.db.execute(f"""
            SELECT ordinality, CASE WHEN not_a_record THEN '{NOT_JSON}'
                WHEN is_header OR (track_id IS NULL AND {nothing}) THEN NULL
                WHEN track_id IS NULL THEN '{NO_ID}' {tests} END AS reason
            FROM everything WHERE reason IS NOT NULL
        """).fetchall()
        [(rows,)] = self.db.execute("SELECT count() FROM everything").fetchall()
        lines, malformed = scan.lines(rows, np.array([row[0] for row in found], int))
        scan.check_whole(max((line for line, _ in malformed), default=-1))
        reasons = [reason for _, reason in found]
        table = rejects_table(
            scan.layout.part, [*zip(lines.tolist(), reasons, strict=True), *malformed]
        )
        milder = sum(reason in mild for reason in reasons)
        self.loaded.append(Loaded(str(scan.layout.part), rows + len(malformed), table, milder))

    def _number(self, layout: Layout, whole: Sequence[str], real: Sequence[str]) -> str:
        return number_reader(layout, whole, real, self.settings.decimal, "catalogue")

    def _tracks(self, scan: Scan) -> dict[str, str]:
        layout, settings = scan.layout, self.settings
        columns = track_columns(layout, settings)
        cells = {r: scan.column(*columns.get(r, ())) for r in TRACK_COLUMNS if r != "track_id"}
        features = present(settings.features, layout.names)
        for name in settings.features:
            if not present([name], layout.names):
                raise missing(layout, f'has no column "{name}"', "catalogue.features=NAME")
        extra = {f"f{at}": scan.column(name) for at, name in enumerate(features)}
        self._read(scan, columns, cells | extra)
        seconds = columns.get("duration_seconds", ())
        number = self._number(layout, columns.get("duration_ms", ()), [*seconds, *features])
        order = settings.date_order or order_in_column(
            self.db, "FROM cells", "release_date", layout.part, "catalogue"
        )
        duration = f"""try_cast(coalesce({number}(duration_ms), 1000 * coalesce(
            {number}(duration_seconds), clock_seconds(coalesce(duration_ms, duration_seconds))
        )) AS BIGINT)"""
        released = f"release_day(release_date, {literal(order)})"
        self.db.execute(f"""
            INSERT INTO listed SELECT track_id, tidy(title),
                coalesce(array_to_string(tidy_all(as_list(artist)), '; '), tidy(artist)),
                CASE WHEN creators IS NOT NULL THEN creators_in(creators) END,
                tidy(album), {duration}, {released}, flag(podcast), items(tags, '[|;,]'),
                [{", ".join(extra)}], [{", ".join(f"{number}({cell})" for cell in extra)}]
            FROM cells
        """)
        return {
            "a duration that is not a number (see catalogue.decimal)": (
                f"NOT is_blank(coalesce(duration_ms, duration_seconds)) AND {duration} IS NULL"
            ),
            "a release date that cannot be read": (
                f"NOT is_blank(release_date) AND trim(release_date, '0-') <> '' "
                f"AND {released} IS NULL"
            ),
        }

    def _others(self, scan: Scan, columns: Columns) -> dict[str, str]:
        """The cells that do not say which track a row is about, in the order of their names."""
        naming = {
            n for role in ("track_id", "title", "artist", "album") for n in columns.get(role, ())
        }
        names = [
            n for n in scan.layout.names if n not in naming and not NOT_A_MEASURE.fullmatch(key(n))
        ]
        return {name: f"v{at}" for at, name in enumerate(sorted(names, key=key))}

    def _numeric(self, cells: Mapping[str, str], number: str) -> dict[str, str]:
        shares = ", ".join(
            f"count({number}({cell})) > {IS_MEASURE} * count() FILTER (NOT is_blank({cell}))"
            for cell in cells.values()
        )
        [verdicts] = self.db.execute(f"SELECT {shares} FROM cells").fetchall()
        return {name: cells[name] for name, is_so in zip(cells, verdicts, strict=True) if is_so}

    def _tags(self, scan: Scan) -> dict[str, str]:
        """A tag a row, with or without a weight; a list a row; or a column for each tag."""
        layout = scan.layout
        columns = track_columns(layout, self.settings, is_catalogue=False)
        cells = self._others(scan, columns)
        if not cells:
            raise ItemrecError(f'{layout.part} has no column of tags. Name that column "tag".')
        numbered = [name for name in cells if re.fullmatch(r"(tag|genre)\d+", key(name))]
        single, lists = [*present(TAG, list(cells)), *numbered], present(TAG_LISTS, list(cells))
        weights = present(WEIGHT, list(cells))[:1]
        if single or lists:
            cells = {name: cells[name] for name in (*single, *lists, *weights)}
        self._read(scan, columns, {cell: scan.column(name) for name, cell in cells.items()})
        if not single and not lists:
            tags = [
                self._wide_tag(name, cell) for name, cell in cells.items() if name not in weights
            ]
        else:
            tags = [f"items({cells[name]}, '[|]')" for name in single]
            tags += [f"items({cells[name]}, '[|;,]')" for name in lists]
        counted = "".join(
            f"WHERE NOT regexp_full_match(coalesce({cells[w]}, ''), '{NOTHING}')" for w in weights
        )
        self.db.execute(
            f"INSERT INTO tagged SELECT track_id, flatten([{', '.join(tags)}]) FROM cells {counted}"
        )
        return {}

    def _wide_tag(self, name: str, cell: str) -> str:
        """A mark or a weight in a column gives the column's name; other text is itself a tag."""
        return f"""CASE WHEN NOT flag({cell}) OR regexp_full_match({cell}, '{NOTHING}') THEN []
            WHEN regexp_full_match({cell}, '(?i)[\\d.,]+|true|t|yes|y|x')
                THEN [tidy({literal(name)})]
            ELSE items({cell}, '[|]') END"""

    def _descriptors(self, scan: Scan) -> dict[str, str]:
        layout = scan.layout
        columns = track_columns(layout, self.settings, is_catalogue=False)
        cells = self._others(scan, columns)
        number = self._number(layout, (), list(cells))
        measures, vectors = {}, []
        if cells:
            self._read(scan, columns, {cell: scan.column(name) for name, cell in cells.items()})
            measures = self._numeric(cells, number)
            vectors = [cell for name, cell in cells.items() if _holds_vectors(scan, name)]
        if not measures and not vectors:
            raise ItemrecError(
                f"{layout.part} has no column of numbers. Give a track_id and real-valued "
                "descriptors, or unset catalogue.audio_features."
            )
        if unused := [n for n, cell in cells.items() if n not in measures and cell not in vectors]:
            logger.warning("Not numbers, so not used from %s: %s", layout.part, ", ".join(unused))
        lists = [f"[{', '.join(f'{number}({cell})' for cell in measures.values())}]::DOUBLE[]"]
        lists += [f"list_transform(as_list({c}), lambda x: number_with_point(x))" for c in vectors]
        self.db.execute(f"""
            INSERT INTO described
            SELECT track_id, list_transform(found, lambda x: coalesce(x, 'nan'))
            FROM (SELECT track_id, flatten([{", ".join(lists)}]) AS found FROM cells)
            WHERE list_count(found) > 0
        """)
        unread = [f"(NOT is_blank({c}) AND {number}({c}) IS NULL)" for c in measures.values()]
        return {
            "a descriptor that is not a number (see catalogue.decimal)": " OR ".join(
                [*unread, "false"]
            )
        }


def _holds_vectors(scan: Scan, name: str) -> bool:
    if kind := scan.types.get(name):
        return bool(re.fullmatch(r"(FLOAT|DOUBLE|\w*INT\w*)\[\d*\]", kind))
    return any(re.match(r"\[\s*-?\d", cell) for cell in scan.layout.values(name)[:1])
