"""Publishing a music folder that no log covers. There are no listens for a gate to judge it by."""

import logging
from pathlib import Path

import polars as pl

from itemrec_assets.features.audio.columns import audio_vectors, having
from itemrec_assets.models.audio.library import learn_from_labels, lists_by_sound
from itemrec_assets.models.ranking.ordering import DEPTH
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.layout import Project
from itemrec_assets.project.tables import SOUND
from itemrec_assets.publishing.exhibits import write_map
from itemrec_assets.serving.explore.exhibits import MAP, new_part
from itemrec_assets.serving.release import write_version
from itemrec_assets.serving.versions import Published

logger = logging.getLogger(__name__)

NO_LOG: dict[str, object] = {
    "data": {
        "first_event": None,
        "last_event": None,
        "events": 0,
        "positives": 0,
        "warm_tracks": 0,
    },
    **dict.fromkeys(["lessons", "resumed_from", "comparison", "replaced", "overlap"]),
    "trend": [],
    "gate": [],
}
"""What a manifest says in place of all that comes from events."""


def publish_library(catalogue: pl.DataFrame, graph: Path, project: Project) -> tuple[str, int]:
    """Returns the version, which is now in service, and the number of its tracks."""
    settings, published = project.settings, Published(project.published)
    tracks = catalogue.filter(having(catalogue, SOUND.name)).with_columns(
        listeners=0, warm_listeners=0, first_played=pl.lit(None, pl.Datetime("us", "UTC"))
    )
    if not len(tracks):
        raise ItemrecError(
            f"No file in {settings.audio.folder} can be used. Mend those named above."
        )
    if missing := len(catalogue) - len(tracks):
        logger.warning("Tracks left out, since they have neither a file nor listens: %d", missing)
    encoders = {SOUND.name: learn_from_labels(tracks, settings.model)}
    vectors = audio_vectors(tracks, encoders)
    lists = lists_by_sound(vectors, DEPTH, project.compute.threads)
    manifest = NO_LOG | settings.model_dump(include={"synthetic"})
    manifest["settings"] = settings.model_dump(include={"model"})

    def add_map(version: Path) -> None:
        write_map(new_part(version, MAP), tracks, vectors, project.compute)

    version = write_version(published, tracks, vectors, lists, manifest, add_map, graph, encoders)
    published.switch(version)
    published.prune(settings.refresh.keep_versions)
    return version, len(tracks)
