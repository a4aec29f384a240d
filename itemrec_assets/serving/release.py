"""Writing a new version, and reading one back whole."""

import json
import logging
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from itemrec_assets.features.audio.columns import audio_vectors, having
from itemrec_assets.features.audio.encoder import Encoders
from itemrec_assets.knowledge.build import catalogue_graph
from itemrec_assets.knowledge.facts import search_facts
from itemrec_assets.knowledge.graph import Graph
from itemrec_assets.project.directions import lengths_of
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.files import replacing_folder
from itemrec_assets.project.tables import AUDIO_FILE, SOUND
from itemrec_assets.serving.arrays import Floats, Numbers, mapped, save
from itemrec_assets.serving.audio import AUDIO, write_audio
from itemrec_assets.serving.cells import Cells, write_cells
from itemrec_assets.serving.explore.exhibits import write_audio_files
from itemrec_assets.serving.graph.write import write_graph
from itemrec_assets.serving.model import SEARCH
from itemrec_assets.serving.numbering import write_catalogue
from itemrec_assets.serving.search.build import build_index
from itemrec_assets.serving.search.schema import LISTENING
from itemrec_assets.serving.versions import FORMAT, MANIFEST, Published

TRACKS = "tracks.parquet"
BYTES_A_TRACK = 2500  # beside its vector: its list, and its part of the graph and the index
log = logging.getLogger(__name__)

type ListArrays = tuple[NDArray[np.int32], NDArray[np.float32]]


class Release(NamedTuple):
    """What `write_version` was given. The arrays are mapped, and withdrawn tracks are in them."""

    tracks: pl.DataFrame
    vectors: NDArray[np.float32]
    lists: ListArrays


def memory_to_publish(tracks: int, factors: int) -> int:
    """The bytes that `write_version` holds at its peak, with the model's mapped files."""
    return tracks * (4 * factors + BYTES_A_TRACK)


def write_version(
    published: Published,
    tracks: pl.DataFrame,
    vectors: NDArray[np.float32],
    lists: ListArrays,
    manifest: dict[str, Any],
    extras: Callable[[Path], None] | None = None,
    graph: Path | None = None,
    encoders: Encoders | None = None,
) -> str:
    """Returns the name of a new version, which appears whole or not at all. It is not switched to.

    A track is its row in `tracks`, `vectors` and `lists`. `extras` may add files to the folder it
    is given, which by then holds everything else but the manifest. `graph` is the folder that
    `build_graph` wrote; without one, the graph is the catalogue's alone. `encoders` are the
    audio networks.
    """
    vectors = np.asarray(vectors, np.float32)
    if not 0 < len(tracks) == len(vectors) == len(lists[0]) == len(lists[1]):
        raise ValueError("Tracks, vectors and lists must have the same rows, and at least one")
    lengths = lengths_of(vectors)
    if not np.isfinite(lengths).all():
        raise ItemrecError("The model has vectors that are not finite, so it was not published.")
    with published.lock("release"):
        target = published.next_path()
        log.info("Writing version %s, of %d tracks", target.name, len(tracks))
        with replacing_folder(target) as folder:
            tracks.write_parquet(folder / TRACKS)
            _write_model(folder, vectors, lengths, lists)
            write_catalogue(folder, tracks, vectors, lengths)
            cells = {LISTENING: Cells(folder).of_tracks}
            if encoders:
                sounds, has_file = audio_vectors(tracks, encoders), having(tracks, SOUND.name)
                cells[AUDIO] = write_audio(folder, sounds, has_file, encoders)
            _write_knowledge(
                folder, tracks, Graph.read(graph) if graph else catalogue_graph(tracks), cells
            )
            if AUDIO_FILE.name in tracks.columns:
                write_audio_files(folder, tracks[AUDIO_FILE.name])
            if extras:
                extras(folder)
            facts = {
                "format": FORMAT,
                "version": target.name,
                "created": datetime.now(UTC).isoformat(timespec="seconds"),
                "tracks": len(tracks),
                "factors": vectors.shape[1],
            }
            (folder / MANIFEST).write_text(json.dumps(manifest | facts, indent=2, default=str))
    return target.name


def read_version(published: Published, version: str) -> Release:
    published.manifest(version)  # refuses a newer format
    folder = published.path(version)
    return Release(
        pl.read_parquet(folder / TRACKS, glob=False),
        mapped(folder, "vectors"),
        (mapped(folder, "list_tracks"), mapped(folder, "list_scores")),
    )


def _write_knowledge(
    folder: Path, tracks: pl.DataFrame, graph: Graph, cells: dict[str, Numbers]
) -> None:
    write_graph(folder, graph, tracks["track_id"])
    build_index(tracks, folder / SEARCH, cells, *search_facts(graph))


def _write_model(folder: Path, vectors: Floats, lengths: Floats, lists: ListArrays) -> None:
    save(folder, "vectors", vectors)
    save(folder, "lengths", lengths)
    save(folder, "list_tracks", np.asarray(lists[0], np.int32))
    save(folder, "list_scores", np.asarray(lists[1], np.float32))
    write_cells(folder, vectors)
