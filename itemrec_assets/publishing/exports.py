"""Tables for other systems. A file's extension picks its format."""

from collections.abc import Callable, Collection
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from itemrec_assets.ingest.parts import locate
from itemrec_assets.models.lists import NO_TRACK, Lists
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.files import replacing_file
from itemrec_assets.project.layout import Project
from itemrec_assets.serving.release import read_version
from itemrec_assets.serving.versions import Published


def refuse_input(project: Project, target: Path) -> None:
    """An export must not replace one of the user's own files, nor land among their logs."""
    whole = target.resolve()
    for path in project.settings.input_paths:
        place = locate(path, project.root).resolve()
        # The folders within a project's own are not searched for logs.
        within = whole.parent == place if place == project.root else whole.is_relative_to(place)
        if within or fnmatch(str(whole), str(place)):
            raise ItemrecError(f"{target} would be among this project's input files. Name another.")


def write_table(rows: pl.LazyFrame, target: Path) -> None:
    writer = writer_for(target)
    with replacing_file(target) as draft:
        writer(rows, draft)


def writer_for(target: Path) -> Callable[[pl.LazyFrame, Path], object]:
    writers: dict[str, Callable[[pl.LazyFrame, Path], object]] = {
        ".parquet": lambda rows, path: rows.sink_parquet(path),
        ".csv": lambda rows, path: _flat(rows).sink_csv(path),
        ".tsv": lambda rows, path: _flat(rows).sink_csv(path, separator="\t"),
        ".jsonl": lambda rows, path: rows.sink_ndjson(path),
        ".ndjson": lambda rows, path: rows.sink_ndjson(path),
        ".json": lambda rows, path: rows.collect().write_json(path),
    }
    if (suffix := target.suffix.lower()) not in writers:
        raise ItemrecError(f"{target}: the extension picks the format. Use {', '.join(writers)}.")
    return writers[suffix]


def pairs_table(pairs: pl.DataFrame, ids: pl.Series) -> pl.LazyFrame:
    """Both directions, from the upper triangle."""
    both = pl.concat([pairs, pairs.select(track="context", context="track", count="count")])
    both = both.sort("track", "context")
    columns = {"track_id": ids[both["track"]], "context_id": ids[both["context"]]}
    return pl.LazyFrame(columns | {"count": both["count"]})


def vectors_table(ids: pl.Series, vectors: NDArray[np.float32]) -> pl.LazyFrame:
    return pl.LazyFrame({"track_id": ids, "vector": pl.Series(np.asarray(vectors)).arr.to_list()})


def neighbours_table(
    ids: pl.Series, lists: Lists, n: int, withdrawn: Collection[str] = ()
) -> pl.LazyFrame:
    """From a list for each of `ids`."""
    allowed = ~_among(ids, withdrawn).to_numpy()
    kept = (lists.tracks != NO_TRACK) & allowed[lists.tracks] & allowed[:, None]
    ranks = kept.cumsum(axis=1, dtype=np.int32)
    kept &= ranks <= n
    names = pl.lit(ids)
    rows = {"seed": np.nonzero(kept)[0], "rank": ranks[kept], "similar": lists.tracks[kept]}
    return pl.LazyFrame(rows | {"score": lists.scores[kept]}).select(
        track_id=names.gather(pl.col("seed")),
        rank="rank",
        similar_id=names.gather(pl.col("similar")),
        score="score",
    )


def published_vectors(published: Published) -> pl.LazyFrame:
    tracks, vectors, _ = read_version(published, published.require_current())
    table = vectors_table(tracks["track_id"], vectors)
    return table.filter(~_among(tracks["track_id"], published.withdrawn()))


def published_neighbours(published: Published, n: int) -> pl.LazyFrame:
    tracks, _, lists = read_version(published, published.require_current())
    return neighbours_table(tracks["track_id"], Lists(*lists), n, published.withdrawn())


def _among(ids: pl.Series, others: Collection[str]) -> pl.Series:
    return ids.is_in(pl.Series(list(others), dtype=pl.String).implode())


def _flat(rows: pl.LazyFrame) -> pl.LazyFrame:
    """A vector becomes a JSON array. Ids stay as they are, since other systems join on them."""
    numbers = pl.col(pl.List(pl.Float32)).cast(pl.List(pl.String)).list.join(",")
    return rows.with_columns(("[" + numbers + "]").name.keep())
