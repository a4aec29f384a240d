"""One row for every track in the user's catalogue or in any log."""

import hashlib
from pathlib import Path

from itemrec_assets.ingest.sources import Sources, reader
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.files import replacing_file
from itemrec_assets.project.settings import Settings


def catalogue_version(sources: Sources, settings: Settings, root: Path) -> str:
    given = settings.catalogue
    times = [
        (root / p).stat().st_mtime for p in (given.tracks, given.tags, given.audio_features) if p
    ]
    return hashlib.sha256(repr((sources.version, given, times)).encode()).hexdigest()[:16]


def write_catalogue(
    sources: Sources, settings: Settings, root: Path, out: Path, compute: Compute
) -> dict[str, int]:
    def table(path: str | None, *columns: str) -> str:
        empty = f"(SELECT {', '.join(f'NULL::VARCHAR AS {c}' for c in columns)} WHERE false)"
        return f"({empty} UNION ALL BY NAME FROM {reader(str(root / path))})" if path else empty

    given = settings.catalogue
    known = table(
        given.tracks, "track_id", "title", "artist", "album", "duration_ms", "release_date"
    )
    numbers = "[]"
    if given.audio_features:
        numbers = "list_value(*COLUMNS(* EXCLUDE track_id))"
    with compute.duckdb() as db, replacing_file(out) as draft:
        db.sql(f"""
            SELECT track_id, title, artist, list_filter([artist], lambda a: a IS NOT NULL) AS creators,
                album, duration_ms::BIGINT AS duration_ms,
                try_cast(release_date AS DATE) AS release_date, false AS podcast,
                coalesce(tags, []) AS tags, descriptors, coalesce(listed, false) AS listed
            FROM (SELECT *, true AS listed FROM {known})
            FULL JOIN (SELECT DISTINCT track_id FROM {reader(str(sources.cache / "events.parquet"))})
                USING (track_id)
            LEFT JOIN (SELECT track_id, list_sort(list(DISTINCT lower(tag))) AS tags
                FROM {table(given.tags, "track_id", "tag")} GROUP BY ALL) USING (track_id)
            LEFT JOIN (SELECT track_id, {numbers}::FLOAT[] AS descriptors
                FROM {table(given.audio_features, "track_id")}) USING (track_id)
            ORDER BY track_id
        """).write_parquet(str(draft))
        return {"tracks": len(db.read_parquet(str(draft)))}
