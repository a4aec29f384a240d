"""Private-mode plays: kept as digests alone, by which their copies in other exports are found."""

from collections.abc import Sequence
from pathlib import Path

import duckdb

from itemrec_assets.ingest.identity import (
    HEARD_AS,
    IS_PLAY,
    PAIRED,
    SAME_PLAY_SECONDS,
    load_songs,
    resolved,
)
from itemrec_assets.ingest.mapping import PRIVATE
from itemrec_assets.ingest.shards import COLUMNS, FileReport, month_files
from itemrec_assets.project.sql import literal, parquet

DIGESTS = "private.parquet"
SLOT = SAME_PLAY_SECONDS * 1_000_000
"""Time is cut into slots of so many microseconds. A copy starts in its play's, or next to it."""

# The private plays that a record in `doubted` is close to. Only such a record can tell their user,
# song and time. A length that none of them states is -1, which pairs with no stated length.
MARKED = f"""
    WITH spellings AS (
        SELECT heard, unnest([track_id, song]) AS spelling
        FROM songs JOIN {HEARD_AS} USING (track_id)
        UNION SELECT heard, heard FROM doubted
    ), probes AS (
        SELECT *, epoch_us(timestamp) // {SLOT} + unnest([-1, 0, 1]) AS slot
        FROM doubted JOIN spellings USING (heard) WHERE spelling IS NOT NULL
    ), found AS (
        SELECT user_id, heard, digests.rank, slot * {SLOT} + into_slot AS time, length, ms_played
        FROM probes JOIN digests ON play = sealed(user_id, spelling, slot)
    )
    SELECT user_id, heard, rank, make_timestamptz(time) AS timestamp, max(CASE
        WHEN length = sealed(user_id, time, ms_played) THEN ms_played
        WHEN length IS NOT NULL THEN -1
    END) AS ms_played
    FROM found GROUP BY user_id, heard, rank, time, length
"""

# Within one format, only a record with the same start and length is the same play.
RECORDS = f"""
    WITH unmarked AS (
        SELECT DISTINCT {COLUMNS}, heard, rank FROM plays SEMI JOIN marked USING (user_id, heard)
    )
    SELECT user_id, heard, rank, timestamp, track_id, event, rating,
        coalesce(unmarked.ms_played, marked.ms_played) AS ms_played,
        marked.private IS NOT NULL AS private
    FROM (SELECT *, coalesce(ms_played, -2) AS length FROM unmarked) AS unmarked
    FULL JOIN (SELECT *, coalesce(ms_played, -2) AS length, true AS private FROM marked) AS marked
        USING (user_id, heard, rank, timestamp, length)
"""


def write_digests(db: duckdb.DuckDBPyConnection, files: Sequence[Path], shard: Path) -> None:
    """From files of private rows. A play has a digest by its track's id, and one by its name."""
    rows = " UNION ALL BY NAME ".join(
        ["SELECT '' AS artist, '' AS title WHERE false", *(f"FROM {parquet([f])}" for f in files)]
    )
    db.execute(f"""COPY (
        SELECT DISTINCT sealed(user_id, spelling, time // {SLOT}) AS play,
            time % {SLOT} AS into_slot, sealed(user_id, time, ms_played) AS length
        FROM (
            SELECT user_id, epoch_us(timestamp) AS time, ms_played,
                unnest([track_id, name_id(artist, title)]) AS spelling
            FROM ({rows}) WHERE {IS_PLAY}
        ) WHERE play IS NOT NULL ORDER BY ALL
    ) TO {literal(shard / DIGESTS)}""")


def doubted_files(files: Sequence[FileReport]) -> list[FileReport]:
    """Those that may hold copies. A file that marks plays is believed over others of its format."""
    marking = {file.format for file in files if PRIVATE in file.left_out}
    return [
        file
        for file in files
        if file.days and (marking - {file.format} if PRIVATE in file.left_out else marking)
    ]


def private_copies(
    db: duckdb.DuckDBPyConnection, folder: Path, files: Sequence[FileReport]
) -> dict[str, list[int]]:
    """By shard, the hashes of the events that are records of a private play.

    `db` has the user's catalogue as `listed`. Some of the files must be doubted.
    """
    load_songs(db, folder, files)
    ranks = {name: rank for rank, name in enumerate(sorted({file.format for file in files}))}
    logs = " UNION ALL ".join(
        f"SELECT *, hash({COLUMNS}) AS as_read, {literal(file.shard)} AS shard,"
        f" {ranks[file.format]} AS rank FROM {parquet(month_files(folder, [file]))}"
        for file in files
        if file.days
    )
    digests = " UNION ALL ".join(
        f"SELECT *, {ranks[file.format]} AS rank FROM {parquet([folder / file.shard / DIGESTS])}"
        for file in files
        if PRIVATE in file.left_out
    )
    doubted = ", ".join(literal(file.shard) for file in doubted_files(files))
    db.execute(f"""
        CREATE VIEW digests AS {digests};
        CREATE VIEW plays AS SELECT * REPLACE (coalesce(heard, track_id) AS heard)
        FROM {resolved(f"({logs})", "aliases")} LEFT JOIN {HEARD_AS} USING (track_id)
        WHERE {IS_PLAY};
        CREATE VIEW doubted AS FROM plays WHERE shard IN ({doubted});
        CREATE TABLE marked AS {MARKED};
        CREATE TABLE records AS {RECORDS}
    """)
    copies = db.execute(f"""
        SELECT shard, list(as_read) FROM doubted WHERE hash({COLUMNS}) IN (
            SELECT hash({COLUMNS}) FROM ({PAIRED})
            QUALIFY bool_or(private) OVER (PARTITION BY user_id, heard, bout, play)
        ) GROUP BY shard
    """)
    return dict(copies.fetchall())
