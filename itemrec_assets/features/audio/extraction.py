"""One row for each file in the music folder. A file is decoded once, whatever it is later named."""

import hashlib
import logging
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from math import ceil
from pathlib import Path
from typing import Any

import polars as pl
from threadpoolctl import threadpool_limits

from itemrec_assets.features.audio.pooling import VERSION, pooled
from itemrec_assets.features.audio.quiet import quiet_decoder
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.extras import require_extra
from itemrec_assets.project.files import replacing_file
from itemrec_assets.project.progress import progress
from itemrec_assets.project.stamps import digest

logger = logging.getLogger(__name__)

READ = (".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff")
NOT_READ = (".m4a", ".aac", ".alac", ".wma", ".ape", ".wv", ".mpc", ".dsf")
FILES_A_SHARD = 128

STAMP = pl.Schema({"file": pl.String, "size": pl.Int64, "changed": pl.Int64})
CONTENT: dict[str, Any] = {
    "digest": pl.String,
    "title": pl.String,
    "artist": pl.String,
    "album": pl.String,
    "year": pl.Int32,
    "tags": pl.List(pl.String),
    "duration_ms": pl.Int64,
    "sound": pl.List(pl.Float32),
    "fault": pl.String,
}
UNOPENED = "cannot be opened: check its permissions, and that its name is UTF-8"

type Stamps = list[tuple[str, int, int]]


def list_files(folder: Path) -> Stamps:
    """Each audio file's path within the folder, its size and when it changed. It opens none."""
    if not folder.is_dir():
        raise ItemrecError(f"{folder} is not a folder. Check audio.folder, or --audio.")
    if not (stamps := sorted(_walk(folder, "", set()))):
        raise ItemrecError(f"There is no WAV, FLAC, Ogg or MP3 file in {folder}. Check the path.")
    return stamps


def extract(folder: Path, cache: Path, compute: Compute) -> tuple[pl.DataFrame, int]:
    """The column `file` and those of CONTENT, and how many files had to be decoded."""
    require_extra("audio")
    index, known = cache / "files.parquet", _cached(cache)
    files = _with_digests(pl.DataFrame(list_files(folder), STAMP, orient="row"), folder, index)
    _write(files, index)
    new = files.drop_nulls("digest").unique("digest", keep="first", maintain_order=True)
    new = new.join(known, "digest", "anti", maintain_order="left")
    size = max(1, min(FILES_A_SHARD, ceil(len(new) / compute.shard_count(0))))
    shards = [part.select("file", "digest").rows() for part in new.iter_slices(size)]
    for done, _ in enumerate(compute.map(partial(extract_shard, folder, cache), shards)):
        progress(f"Audio: {min(len(new), (done + 1) * size):,} of {len(new):,} files")
    table = files.join(_compacted(cache, files["digest"]), "digest", "left", maintain_order="left")
    fault = pl.when(pl.col("digest").is_null()).then(pl.lit(UNOPENED)).otherwise("fault")
    return table.with_columns(fault=fault).select("file", *CONTENT), len(new)


def extract_shard(
    folder: Path, cache: Path, shard: Sequence[tuple[str, str]], compute: Compute
) -> None:
    """Keeps its rows at once, so that an interrupted run loses one shard at most."""
    require_extra("audio")
    compute.require_shared(folder)  # or its files would be remembered as unreadable
    with quiet_decoder(), threadpool_limits(1, "blas"), ThreadPoolExecutor(compute.threads) as pool:
        rows = pool.map(_content, (folder / file for file, _ in shard))
        table = [row | {"digest": key} for row, (_, key) in zip(rows, shard, strict=True)]
    _write(pl.DataFrame(table, CONTENT), cache / f"v{VERSION}-{digest(shard)}.parquet")


def _content(path: Path) -> dict[str, Any]:
    from itemrec_assets.features.audio.decoding import Unusable, decode, embedded_tags  # the extra

    try:
        samples, duration_ms = decode(path)
    except Unusable as fault:
        unread = path.suffix.lower() in NOT_READ
        return {"fault": "is in another format: convert it to FLAC" if unread else str(fault)}
    return embedded_tags(path) | {"duration_ms": duration_ms, "sound": pooled(samples).tolist()}


def _walk(folder: Path, prefix: str, seen: set[Path]) -> Iterator[tuple[str, int, int]]:
    """Follows links, but enters no folder twice."""
    seen.add(folder.resolve())
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except PermissionError:
        logger.warning("%s cannot be opened, so any music in it is left out.", folder)
        return
    for entry in entries:
        name = prefix + os.fsencode(entry.name).decode(errors="replace")
        if entry.name.startswith("."):
            continue
        if entry.is_dir():
            if Path(entry).resolve() not in seen:
                yield from _walk(Path(entry), f"{name}/", seen)
        elif name.lower().endswith(READ + NOT_READ) and entry.is_file():
            yield name, entry.stat().st_size, entry.stat().st_mtime_ns


def _with_digests(files: pl.DataFrame, folder: Path, index: Path) -> pl.DataFrame:
    """Reads only the files whose size or time has changed."""
    before = pl.read_parquet(index, glob=False).rows() if index.exists() else []
    known = {row[:-1]: row[-1] for row in before}
    digests = [known.get(row) or _digest(folder / row[0]) for row in files.rows()]
    return files.with_columns(digest=pl.Series(digests, dtype=pl.String))


def _digest(path: Path) -> str | None:
    progress("Audio: looking for new contents")
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except OSError:
        return None


def _cached(cache: Path) -> pl.DataFrame:
    shards = (pl.read_parquet(file, glob=False) for file in cache.glob(f"v{VERSION}-*.parquet"))
    return pl.concat([pl.DataFrame(schema=CONTENT), *shards]).unique("digest")


def _compacted(cache: Path, digests: pl.Series) -> pl.DataFrame:
    """Leaves one file in the cache, of the contents that the folder still holds."""
    whole = cache / f"v{VERSION}-all.parquet"
    table = _cached(cache).join(digests.to_frame(), "digest", "semi")
    _write(table, whole)
    for shard in set(cache.glob("v*.parquet")) - {whole}:
        shard.unlink()
    return table


def _write(table: pl.DataFrame, target: Path) -> None:
    with replacing_file(target) as draft:
        table.write_parquet(draft)
