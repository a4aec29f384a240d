"""Tables for other systems. A file's extension picks its format."""

import io
from collections.abc import Callable, Collection
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from itemrec_assets.ingest.parts import File, place_of
from itemrec_assets.interactions.pair_table import PairTable
from itemrec_assets.models.lists import NO_TRACK, Lists
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.files import replacing_file
from itemrec_assets.project.layout import Project
from itemrec_assets.project.s3 import S3Path
from itemrec_assets.serving.arrays import Mask
from itemrec_assets.serving.release import read_version
from itemrec_assets.serving.versions import Published

VALUES_A_BLOCK = 1_000_000


def check_target(project: Project, target: File) -> None:
    """Refuses, before any work, an export that cannot be written or would land among the inputs."""
    _writer_for(target)
    whole = target.resolve()
    for path in project.settings.input_paths:
        place = place_of(path, project.root).resolve()
        # The folders within a project's own are not searched for logs.
        below = Path(str(whole)).is_relative_to(str(place))
        within = whole.parent == place if place == project.root else below
        if within or fnmatch(str(whole), str(place)):
            raise ItemrecError(f"{target} would be among this project's input files. Name another.")
    if isinstance(target, S3Path):
        target.require_bucket()


def write_table(rows: pl.LazyFrame, target: File, project: Project) -> None:
    """Whole or not at all."""
    writer = _writer_for(target)
    if isinstance(target, S3Path):
        # The draft is where the next run deletes it, if this is killed: the lock keeps that off.
        with project.locked(), project.compute.scratch_folder() as scratch:
            writer(rows, scratch / "draft")
            target.upload(scratch / "draft")
    else:
        with replacing_file(target) as draft:
            writer(rows, draft)


def _writer_for(target: File) -> Callable[[pl.LazyFrame, Path], object]:
    writers: dict[str, Callable[[pl.LazyFrame, Path], object]] = {
        ".parquet": lambda rows, path: rows.sink_parquet(path),
        ".csv": lambda rows, path: _flat(rows).sink_csv(path),
        ".tsv": lambda rows, path: _flat(rows).sink_csv(path, separator="\t"),
        ".jsonl": lambda rows, path: rows.sink_ndjson(path),
        ".ndjson": lambda rows, path: rows.sink_ndjson(path),
        ".json": _sink_json,
    }
    if (suffix := target.suffix.lower()) not in writers:
        raise ItemrecError(f"{target}: the extension picks the format. Use {', '.join(writers)}.")
    return writers[suffix]


def _sink_json(rows: pl.LazyFrame, path: Path) -> None:
    """One array, a batch at a time. Polars would write it only from memory."""
    with path.open("wb") as file:
        for batch in (batch for batch in rows.collect_batches() if len(batch)):
            batch.write_json(array := io.BytesIO())
            file.write(b"," if file.tell() else b"[")
            file.write(array.getbuffer()[1:-1])
        file.write(b"]" if file.tell() else b"[]")


def pairs_table(pairs: PairTable, ids: pl.Series) -> pl.LazyFrame:
    def block(rows: slice) -> pl.DataFrame:
        track, context, count = pairs.scan().slice(rows.start, rows.stop - rows.start).collect()
        return pl.DataFrame({"track_id": ids[track], "context_id": ids[context], "count": count})

    return _in_blocks(block, len(pairs), 1)


def vectors_table(ids: pl.Series, vectors: NDArray[np.float32], kept: Mask) -> pl.LazyFrame:
    def block(rows: slice) -> pl.DataFrame:
        columns = {"track_id": ids[rows], "vector": pl.Series(vectors[rows]).arr.to_list()}
        return pl.DataFrame(columns).filter(kept[rows])

    return _in_blocks(block, *vectors.shape)


def neighbours_table(
    ids: pl.Series, lists: Lists, n: int, withdrawn: Collection[str] = ()
) -> pl.LazyFrame:
    """From a list for each of `ids`."""
    allowed = ~_among(ids, withdrawn)

    def block(seeds: slice) -> pl.DataFrame:
        tracks = lists.tracks[seeds]
        kept = (tracks != NO_TRACK) & allowed[tracks] & allowed[seeds, None]
        ranks = kept.cumsum(axis=1, dtype=np.int32)
        kept &= ranks <= n
        return pl.DataFrame(
            {
                "track_id": ids[seeds].gather(np.nonzero(kept)[0]),
                "rank": ranks[kept],
                "similar_id": ids.gather(tracks[kept]),
                "score": lists.scores[seeds][kept],
            }
        )

    return _in_blocks(block, *lists.tracks.shape)


def published_vectors(published: Published) -> pl.LazyFrame:
    tracks, vectors, _ = read_version(published, published.require_current())
    ids = tracks["track_id"]
    return vectors_table(ids, vectors, ~_among(ids, published.withdrawn()))


def published_neighbours(published: Published, n: int) -> pl.LazyFrame:
    tracks, _, lists = read_version(published, published.require_current())
    return neighbours_table(tracks["track_id"], Lists(*lists), n, published.withdrawn())


def _in_blocks(block: Callable[[slice], pl.DataFrame], rows: int, width: int) -> pl.LazyFrame:
    """A table that is made as it is written, from a few rows of an array at a time."""
    step, schema = max(1, VALUES_A_BLOCK // width), block(slice(0, 1)).schema
    blocks = (partial(block, slice(start, start + step)) for start in range(0, rows or 1, step))
    return pl.concat(pl.defer(each, schema=schema) for each in blocks)


def _among(ids: pl.Series, others: Collection[str]) -> Mask:
    return ids.is_in(pl.Series(list(others), dtype=pl.String).implode()).to_numpy()


def _flat(rows: pl.LazyFrame) -> pl.LazyFrame:
    """A vector becomes a JSON array. Ids stay as they are, since other systems join on them."""
    numbers = pl.col(pl.List(pl.Float32)).cast(pl.List(pl.String)).list.join(",")
    return rows.with_columns(("[" + numbers + "]").name.keep())
