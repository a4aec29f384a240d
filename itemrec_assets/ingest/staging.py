"""Brings a file to the one form that DuckDB is given, within the limits on what is read."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from itemrec_assets.ingest.layout import MAX_LINE, Layout, too_long, wrong_encoding
from itemrec_assets.ingest.parts import IN_BULK, check_unpacked
from itemrec_assets.project.compute import Compute


@dataclass(frozen=True)
class Staged:
    """Parquet, or UTF-8 with line feeds and at most a header above the rows."""

    path: Path
    header_lines: int = 0
    lines: int = 0
    """Not counting the header."""
    empty_lines: tuple[int, ...] = ()
    """Counted from 0, at the line after the header."""
    ends_whole: bool = True


@contextmanager
def staged(layout: Layout, compute: Compute, section: str) -> Iterator[Staged]:
    """Most files are read in place. A copy holds every column, so it never outlives the block."""
    part = layout.part
    file = part.in_place
    if file and layout.kind == "parquet":
        yield Staged(file)
        return
    is_plain = layout.encoding == "utf-8" and len(layout.above) <= 1
    simple_header = all(line.strip() and line.count('"') % 2 == 0 for line in layout.above)
    if file and is_plain and simple_header and (ready := _survey(layout, file, len(layout.above))):
        yield ready
        return
    with compute.scratch_folder() as folder:
        copy = Path(folder, *part.keys, "copy")
        copy.parent.mkdir(parents=True, exist_ok=True)
        try:
            _copy(layout, copy)
        except UnicodeError:
            raise wrong_encoding(part, layout.encoding, section) from None
        yield (layout.kind != "parquet" and _survey(layout, copy, 0)) or Staged(copy)


def _copy(layout: Layout, copy: Path) -> None:
    with layout.part.open(IN_BULK) as stream, copy.open("wb") as out:
        for chunk in _converted(layout, stream):
            out.write(chunk)
            if layout.part.packed:
                check_unpacked(layout.part.file, out.tell())


def _converted(layout: Layout, stream: BinaryIO) -> Iterator[bytes]:
    if layout.kind == "parquet":
        yield from iter(lambda: stream.read(MAX_LINE), b"")
        return
    # Stray bytes pass through, for DuckDB to reject the rows that hold them.
    text = io.TextIOWrapper(stream, layout.encoding, errors="surrogateescape")
    for _ in layout.above:
        text.readline()
    chunk = text.read(MAX_LINE).removeprefix("\ufeff")
    while chunk:
        if len(chunk) == MAX_LINE and "\n" not in chunk and layout.kind != "json-array":
            raise too_long(layout.part)
        yield chunk.encode(errors="surrogateescape")
        chunk = text.read(MAX_LINE)


def _survey(layout: Layout, path: Path, header_lines: int) -> Staged | None:
    """Counts and measures the lines. None if the file needs converting first."""
    lines, unfinished = -header_lines, 0
    empty: list[int] = []
    with path.open("rb") as file:
        if file.peek(3).startswith(codecs.BOM_UTF8) and not header_lines:
            return None
        while chunk := file.read(MAX_LINE):
            if b"\r" in chunk:
                return None
            ends = np.flatnonzero(np.frombuffer(chunk, np.uint8) == ord("\n"))
            lengths = np.diff(ends, prepend=-1 - unfinished) - 1
            unfinished = len(chunk) - 1 - int(ends[-1]) if len(ends) else unfinished + len(chunk)
            if layout.kind != "json-array" and lengths.max(initial=unfinished) > MAX_LINE:
                raise too_long(layout.part)
            empty += (lines + np.flatnonzero(lengths == 0)).tolist()
            lines += len(ends)
    return Staged(path, header_lines, lines + bool(unfinished), tuple(empty), not unfinished)
