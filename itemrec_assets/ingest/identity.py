"""One id for a track that several sources know, and each play once where exports overlap."""

from collections.abc import Sequence
from pathlib import Path

import duckdb

from itemrec_assets.ingest.shards import COLUMNS, MICROS_A_DAY, FileReport, month_files
from itemrec_assets.project.sql import literal, parquet

SAME_PLAY_SECONDS = 90
"""Two exports' records of one play start this close: a minute's rounding, and some lag."""

# Among the ids that share an artist and a title, the user's own come first, then the one heard
# first, which later plays do not change. The others give way to it, except ids from the same
# format, which knows them for different recordings, and the user's own, which never change.
ALIASES = """
    WITH ids AS (
        SELECT track_id, song, list(DISTINCT format) AS formats,
            min(CASE
                WHEN first_heard IS NULL THEN 0
                WHEN starts_with(track_id, 'name:') THEN 3
                WHEN format = 'table' THEN 1
                ELSE 2
            END) AS standing,
            min(first_heard) AS heard
        FROM songs GROUP BY track_id, song
    ), winners AS (
        SELECT song, track_id AS winner, formats AS winning_formats FROM ids
        QUALIFY row_number() OVER (PARTITION BY song ORDER BY standing, heard, track_id) = 1
    )
    SELECT track_id, min(winner) AS alias FROM ids JOIN winners USING (song)
    WHERE track_id NOT IN (SELECT winner FROM winners)
        AND track_id NOT IN (SELECT track_id FROM ids WHERE standing < 2)
        AND (standing = 3 OR NOT list_has_any(formats, winning_formats))
    GROUP BY track_id
"""

IS_PLAY = "event IN ('play', 'complete', 'skip')"
HEARD_AS = "(SELECT track_id, min(song) AS heard FROM songs GROUP BY ALL)"

# A bout is one user's close `records` of one song. It has as many plays as the format that saw
# most. Records that state a length pair up by that length; those that do not pair up with any, and
# with a private one first. The records of one play get the same `bout` and `play`.
PAIRED = f"""
    WITH gaps AS (
        SELECT *, timestamp - lag(timestamp) OVER (PARTITION BY user_id, heard ORDER BY timestamp)
            > INTERVAL {SAME_PLAY_SECONDS} SECOND AS is_new
        FROM records
    ), bouts AS (
        SELECT *, count() FILTER (is_new)
            OVER (PARTITION BY user_id, heard ORDER BY timestamp) AS bout
        FROM gaps
    ), numbered AS (
        SELECT *, CASE WHEN ms_played IS NULL THEN rank ELSE -1 END AS witness, row_number() OVER (
            PARTITION BY user_id, heard, bout, ms_played, rank ORDER BY private DESC, {COLUMNS}
        ) AS nth
        FROM bouts
    ), by_length AS (
        SELECT *, bool_or(private)
            OVER (PARTITION BY user_id, heard, bout, witness, ms_played, nth) AS goes_first
        FROM numbered
    )
    SELECT *, dense_rank() OVER (
        PARTITION BY user_id, heard, bout, witness ORDER BY goes_first DESC, ms_played DESC, nth
    ) AS play
    FROM by_length
"""

ECHOES = f"""
    SELECT {COLUMNS} FROM records EXCEPT SELECT {COLUMNS} FROM ({PAIRED})
    QUALIFY row_number() OVER (PARTITION BY user_id, heard, bout, play ORDER BY witness, rank) = 1
"""


def resolved(rows: str, aliases: str) -> str:
    return f"""(SELECT rows.* REPLACE (coalesce(alias, track_id) AS track_id)
        FROM {rows} AS rows LEFT JOIN {aliases} USING (track_id))"""


def load_songs(db: duckdb.DuckDBPyConnection, folder: Path, files: Sequence[FileReport]) -> None:
    """Makes the tables `songs` and `aliases`. `db` has the user's catalogue as `listed`."""
    named = " UNION ALL ".join(
        f"SELECT track_id, title, artist, first_heard, {literal(name)} AS format"
        f" FROM {parquet([folder / file.shard / 'tracks.parquet' for file in same])}"
        for name, same in _by_format(files).items()
    )
    db.execute(f"""
        CREATE TABLE songs AS SELECT track_id, name_id(artist, title) AS song, first_heard, format
        FROM ({named} UNION ALL SELECT track_id, title, artist, NULL, 'table' FROM listed)
        WHERE song IS NOT NULL;
        CREATE TABLE aliases AS {ALIASES}
    """)


def link(
    db: duckdb.DuckDBPyConnection, folder: Path, files: Sequence[FileReport], out: Path
) -> dict[int, int]:
    """Writes the aliases and the echoes, which are second records of a play.

    `db` has the user's catalogue as `listed`. Returns a digest, by day, of what they change.
    """
    load_songs(db, folder, files)
    logs = " UNION ALL ".join(
        f"SELECT *, {rank} AS rank FROM {parquet(month_files(folder, same))}"
        for rank, same in enumerate(_by_format(files).values())
    )
    db.execute(f"""
        CREATE VIEW logs AS {logs};
        CREATE TABLE records AS
        SELECT DISTINCT * REPLACE (coalesce(heard, track_id) AS heard), false AS private
        FROM {resolved("logs", "aliases")} LEFT JOIN {HEARD_AS} USING (track_id)
        WHERE {IS_PLAY} AND user_id IN
            (SELECT user_id FROM logs GROUP BY user_id HAVING min(rank) < max(rank));
        CREATE TABLE echoes AS {ECHOES};
        COPY aliases TO {literal(out / "aliases.parquet")};
        COPY echoes TO {literal(out / "echoes.parquet")}
    """)
    changes = db.execute(f"""
        SELECT epoch_us(timestamp) // {MICROS_A_DAY}, sum(digest >> 24) FROM (
            SELECT DISTINCT timestamp, hash(user_id, track_id, timestamp, alias) AS digest
            FROM logs JOIN aliases USING (track_id)
            UNION ALL SELECT timestamp, hash({COLUMNS}) FROM echoes
        ) GROUP BY 1 ORDER BY 1
    """)
    return dict(changes.fetchall())


def _by_format(files: Sequence[FileReport]) -> dict[str, list[FileReport]]:
    """The most exact format first: its record of a play is the one that is kept."""
    order = sorted({f.format for f in files if f.days}, key=lambda n: (n == "spotify-short", n))
    return {name: [f for f in files if f.days and f.format == name] for name in order}
