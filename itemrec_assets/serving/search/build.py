"""Writes the index."""

import logging
from pathlib import Path
from typing import Any

import polars as pl
import tantivy

from itemrec_assets.serving.search.documents import Cells, documents
from itemrec_assets.serving.search.schema import schema

log = logging.getLogger(__name__)

HEAP_BYTES = 400_000_000
FACTS: dict[str, Any] = {"genres": pl.List(pl.String), "about": pl.String}


def build_index(
    tracks: pl.DataFrame,
    folder: Path,
    cells: Cells | None = None,
    track_facts: pl.DataFrame | None = None,
    artist_facts: pl.DataFrame | None = None,
) -> None:
    """`tracks` is the catalogue with `listeners`, and a track's number is its row.

    The facts are the graph's `genres` and `about`, by `track_id` and by the artist's `name`.
    """
    if track_facts is None:
        track_facts = pl.DataFrame(schema={"track_id": pl.String, **FACTS})
    if artist_facts is None:
        artist_facts = pl.DataFrame(schema={"name": pl.String, **FACTS})
    tracks = tracks.join(track_facts, on="track_id", how="left", maintain_order="left")
    log.info("Indexing %d tracks for search", len(tracks))
    folder.mkdir(parents=True, exist_ok=True)
    index = tantivy.Index(schema(), str(folder), reuse=False)
    index.config_reader("manual")
    # One thread keeps the documents in order.
    writer = index.writer(HEAP_BYTES, num_threads=1)
    for document in documents(tracks, artist_facts, cells or {}):
        writer.add_json(document)
    writer.commit()
    writer.wait_merging_threads()
