"""Whose history an export is, when it does not say."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

from itemrec_assets.ingest.identity import SAME_PLAY_SECONDS
from itemrec_assets.ingest.sources import update_cache
from itemrec_assets.ingest.values import define_macros
from itemrec_assets.project.layout import Project
from itemrec_assets.project.settings import IngestSettings, Settings, SplitSettings
from itemrec_assets.project.sources import EventSource

ONLY_USER = "me"
SHARED = 0.3
"""One person's two exports share more than this much of the time that both cover."""


class Export(NamedTuple):
    """Files that are surely one person's."""

    source: EventSource
    label: str
    owner: str | None
    """The name that the export itself gives."""


def name_users(exports: Sequence[Export], root: Path) -> list[str]:
    """Exports that cover the same time are two people's, unless they hold the same plays."""
    if len(exports) < 2:
        return [export.owner or ONLY_USER for export in exports]
    same, apart = _compare(exports, root)
    people = [{at} for at in range(len(exports))]
    pairs = [(a, b) for a in range(len(exports)) for b in range(a)]

    def owners(person: set[int]) -> set[str]:
        return {owner for at in person if (owner := exports[at].owner)}

    for a, b in sorted(pairs, key=lambda pair: pair not in same):
        one, other = (next(person for person in people if at in person) for at in (a, b))
        both = one | other
        clash = (a, b) not in same and any({x, y} <= both for x, y in apart)
        if one is not other and len(owners(both)) < 2 and not clash:
            people = [both, *(person for person in people if person not in (one, other))]
    names: dict[int, str] = {}
    for person in sorted(people, key=min):
        label = ONLY_USER if len(people) == 1 else exports[min(person)].label
        if label in names.values():
            label = f"{label}-{min(person) + 1}"
        names |= dict.fromkeys(person, min(owners(person), default=label))
    return [names[at] for at in range(len(exports))]


def _compare(exports: Sequence[Export], root: Path) -> tuple[set[tuple[int, int]], ...]:
    """The pairs of exports that share plays, and those that run side by side and do not."""
    sources = [
        export.source.model_copy(
            update={"user": str(at), "columns": export.source.columns | {"user_id": ""}}
        )
        for at, export in enumerate(exports)
    ]
    settings = Settings(
        events=tuple(sources),
        # Without its private plays, an export would differ from one that does not mark them.
        ingest=IngestSettings(max_rejected_share=1, keep_private=True),
        splits=SplitSettings(start=date.min, end=date.min),
    )
    project = Project(root, settings)
    compute = project.compute  # its scratch folder is one that is cleared after a kill
    with project.locked(), compute.scratch_folder() as cache, compute.duckdb() as db:
        read = update_cache(settings, root, cache, compute)
        define_macros(db)
        found = db.execute(f"""
            WITH plays AS (
                SELECT user_id::INTEGER AS export, epoch(timestamp) AS time,
                    coalesce(song, track_id) AS song
                FROM ({read.events(read.days())}) LEFT JOIN (
                    SELECT track_id, min(name_id(artist, title)) AS song
                    FROM {read.tracks} GROUP BY 1
                ) USING (track_id)
            ), spans AS (
                SELECT export, min(time) AS first, max(time) AS last FROM plays GROUP BY export
            ), witnessed AS (
                -- A join would cost the square of the plays of a song that someone sleeps to.
                SELECT export, time, list(DISTINCT export) OVER (
                    PARTITION BY song ORDER BY time
                    RANGE BETWEEN {SAME_PLAY_SECONDS} PRECEDING AND {SAME_PLAY_SECONDS} FOLLOWING
                ) AS witnesses
                FROM plays
            )
            SELECT a.export, spans.export, avg(list_contains(witnesses, spans.export)::INTEGER)
            FROM witnessed AS a JOIN spans ON a.export <> spans.export
                AND a.time BETWEEN first - {SAME_PLAY_SECONDS} AND last + {SAME_PLAY_SECONDS}
            GROUP BY ALL
        """).fetchall()
    same = {(max(a, b), min(a, b)) for a, b, share in found if share > SHARED}
    return same, {(max(a, b), min(a, b)) for a, b, _ in found} - same
