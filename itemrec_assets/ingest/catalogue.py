"""One row for every track in the user's catalogue or in any log."""

import json
import logging
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import duckdb

from itemrec_assets.ingest.identity import resolved
from itemrec_assets.ingest.rejects import check_share, joined
from itemrec_assets.ingest.shards import NO_TRACKS
from itemrec_assets.ingest.side_tables import IS_MEASURE, Loaded, SideTables
from itemrec_assets.ingest.sources import CATALOGUE_REJECTS, READER, Sources, stamps_of
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.files import link_file, replacing_file, replacing_folder
from itemrec_assets.project.settings import Settings
from itemrec_assets.project.sql import identifier, literal, parquet
from itemrec_assets.project.stamps import digest
from itemrec_assets.project.tables import FEATURE_PREFIX

logger = logging.getLogger(__name__)

# A track that the logs spell in several ways takes the way that was played most.
HEARD = """
    SELECT track_id, podcast, duration_ms, names.* FROM (
        SELECT track_id, bool_or(podcast) AS podcast,
            arg_max(duration_ms, (plays, duration_ms)) FILTER (duration_ms > 0) AS duration_ms,
            arg_max({{'title': title, 'artist': artist, 'album': album}},
                (title IS NOT NULL, album IS NOT NULL, plays, title, artist, album)) AS names
        FROM (SELECT * EXCLUDE (plays, first_heard), sum(plays) AS plays FROM {tracks} GROUP BY ALL)
        GROUP BY track_id
    )
"""

# Of a track that is listed twice, the lesser row counts, whichever comes first in the file.
CATALOGUE = """
    WITH own AS (
        FROM listed WHERE track_id NOT IN (SELECT track_id FROM repeated)
        UNION ALL
        SELECT track_id, min(COLUMNS(* EXCLUDE (track_id))) FROM listed
        WHERE track_id IN (SELECT track_id FROM repeated) GROUP BY track_id
    ), tags AS (
        SELECT track_id, list_sort(list(DISTINCT lower(tag))) AS tags FROM (
            SELECT track_id, unnest(tags) AS tag FROM listed
            UNION ALL SELECT track_id, unnest(tags) FROM {tagged}
        ) WHERE tag <> '(no genres listed)' GROUP BY track_id
    ), tracks AS (
        SELECT track_id, coalesce(own.title, heard.title) AS title,
            coalesce(nullif(own.artist, ''), heard.artist,
                nullif(array_to_string(creators, '; '), '')) AS artist,
            creators, coalesce(own.album, heard.album) AS album,
            CASE WHEN own.duration_ms > 0 THEN own.duration_ms ELSE heard.duration_ms END
                AS duration_ms,
            release_date, coalesce(own.podcast OR heard.podcast, false) AS podcast,
            features, numbers, own.track_id IS NOT NULL AS listed
        FROM own FULL JOIN heard USING (track_id)
    )
    SELECT track_id, title, artist,
        each_once(coalesce(nullif(creators, []), creators_in(artist))) AS creators,
        album, duration_ms, release_date, podcast, coalesce(tags, []) AS tags, descriptors, listed
        {features}
    FROM tracks LEFT JOIN tags USING (track_id) LEFT JOIN (
        SELECT track_id, min(descriptors) AS descriptors FROM {described} GROUP BY track_id
    ) USING (track_id)
    ORDER BY track_id
"""


def catalogue_version(sources: Sources, settings: Settings, root: Path) -> str:
    """Changes when the catalogue may. It opens no file."""
    given = settings.catalogue
    stamps = [stamps_of(path, root) for path in (given.tracks, given.tags, given.audio_features)]
    return digest([READER, sources.version, given, stamps])


def write_catalogue(
    sources: Sources, settings: Settings, root: Path, out: Path, compute: Compute
) -> dict[str, int]:
    """Returns counts, under labels for people. The cache keeps what `init` made for the run."""
    version = catalogue_version(sources, settings, root)
    kept = sources.folder / sources.version / "catalogue"
    table, note = kept / "catalogue.parquet", kept / f"{version}.json"
    if not note.exists():
        with replacing_folder(kept) as draft:
            counts = _build(sources, settings, root, draft / table.name, compute)
            if version != catalogue_version(sources, settings, root):
                raise ItemrecError(
                    "A catalogue file changed while it was read. Run again once it is written."
                )
            (draft / note.name).write_text(json.dumps(counts))
    with replacing_file(out) as draft:
        link_file(table, draft)
    counts = json.loads(note.read_text())
    _tell(counts, settings)
    return counts


def _build(
    sources: Sources, settings: Settings, root: Path, out: Path, compute: Compute
) -> dict[str, int]:
    with compute.duckdb() as db:
        tables = SideTables(db, settings.catalogue, root, compute)
        tables.load_all()
        rejected = _keep_rejects(tables.loaded, sources, settings.ingest.max_rejected_share)
        _load_heard(db, sources)
        db.execute(
            "CREATE TABLE repeated AS SELECT track_id FROM listed GROUP BY 1 HAVING count() > 1"
        )
        query = CATALOGUE.format(
            tagged=resolved("tagged", sources.aliases),
            described=resolved("described", sources.aliases),
            features=_features(db, settings.catalogue.features),
        )
        db.execute(f"COPY ({query}) TO {literal(out)} (FORMAT parquet)")
        return _counts(db, parquet([out]), sources) | {"rejected rows": rejected}


def _load_heard(db: duckdb.DuckDBPyConnection, sources: Sources) -> None:
    if sources.links is None:  # the logs give ids alone
        query = f"{NO_TRACKS} UNION ALL BY NAME SELECT DISTINCT track_id FROM {sources.tracks}"
    else:
        query = HEARD.format(tracks=resolved(sources.tracks, sources.aliases))
    db.execute(f"CREATE TABLE heard AS {query}")


def _features(db: duckdb.DuckDBPyConnection, names: Sequence[str]) -> str:
    """Numbers stay numbers, unless the column's name says that they are ids."""
    columns = ""
    for at, name in enumerate(names, 1):
        [(is_numeric,)] = db.execute(
            f"""SELECT count(numbers[{at}])
                > {IS_MEASURE} * count() FILTER (NOT is_blank(features[{at}]))
            FROM listed"""
        ).fetchall()
        is_id = re.search(r"(?i:(^|[ _-])id)$|[a-z]I[dD]$", name)
        value = (
            f"numbers[{at}]"
            if is_numeric and not is_id
            else f"each_once(items(features[{at}], '[|;]'))"
        )
        columns += f", {value} AS {identifier(FEATURE_PREFIX + name)}"
    return columns


def _keep_rejects(loaded: Sequence[Loaded], sources: Sources, limit: float) -> int:
    rejects, table = joined(file.rejects for file in loaded), sources.folder / CATALOGUE_REJECTS
    with replacing_file(table) as draft:
        rejects.write_parquet(draft)
    for file in loaded:
        check_share(file.file, file.rows, Counter(file.rejects["reason"]), file.mild, table, limit)
    return len(rejects)


def _counts(db: duckdb.DuckDBPyConnection, catalogue: str, sources: Sources) -> dict[str, int]:
    side = "(SELECT track_id FROM tagged UNION SELECT track_id FROM described)"
    found = db.execute(f"""
        SELECT count() AS "tracks",
            count() FILTER (NOT listed) AS "known only from the log",
            (SELECT count() FROM heard SEMI JOIN listed USING (track_id)) AS "listed and played",
            count(artist) AS "with an artist",
            count() FILTER (len(tags) > 0) AS "with tags",
            count(descriptors) AS "with descriptors",
            count() FILTER (podcast) AS "podcasts",
            (SELECT count() FROM repeated) AS "listed more than once",
            (SELECT count() FROM {resolved(side, sources.aliases)}
                ANTI JOIN {catalogue} USING (track_id)) AS "unknown, but with tags or descriptors"
        FROM {catalogue}
    """)
    return dict(zip((column[0] for column in found.description), found.fetchall()[0], strict=True))


def _tell(counts: dict[str, int], settings: Settings) -> None:
    given = settings.catalogue
    for path, count in (
        (given.tracks if settings.events else None, "listed and played"),
        (given.tags, "with tags"),
        (given.audio_features, "with descriptors"),
    ):
        if path and not counts[count]:
            logger.warning("%s is about none of the tracks in the log. Do the ids differ?", path)
    if counts["listed more than once"]:
        logger.warning(
            "Tracks that %s lists more than once: %d", given.tracks, counts["listed more than once"]
        )
    if counts["rejected rows"]:
        logger.warning(
            "Rows about tracks that were rejected, in whole or in part: %d", counts["rejected rows"]
        )
