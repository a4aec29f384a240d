"""Finds the knowledge files, and hands each to its reader."""

import bz2
import gzip
import logging
import lzma
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO

from itemrec_assets.knowledge import rdf
from itemrec_assets.knowledge.musicbrainz import read_artists
from itemrec_assets.knowledge.statements import Statements
from itemrec_assets.knowledge.tables import read_table
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.knowledge import KnowledgeSettings
from itemrec_assets.project.stamps import digest

log = logging.getLogger(__name__)

OPENERS: dict[str, Callable[..., IO[str]]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
JSON = (".json", ".jsonl", ".ndjson")
TABLES = (".csv", ".tsv", ".parquet")
SUFFIXES = (*rdf.FORMATS, *TABLES, *JSON)
MEMORY_A_BYTE = 12
"""Roughly what a byte of a plain file takes once read. A compressed byte takes four times that."""


def graph_inputs_version(settings: KnowledgeSettings, root: Path) -> str:
    """Changes when a file or a setting does. It reads no file."""
    files = [
        (str(p), p.stat().st_size, p.stat().st_mtime_ns) for p in knowledge_files(settings, root)
    ]
    return digest([files, settings.settle])


def knowledge_files(settings: KnowledgeSettings, root: Path) -> list[Path]:
    files: list[Path] = []
    for given in settings.paths:
        path = root.absolute() / Path(given).expanduser()
        if path.is_file():
            found = [path]
        else:
            top = Path(path.anchor)
            within = path.rglob("*") if path.is_dir() else top.glob(str(path.relative_to(top)))
            found = sorted(p for p in within if _format(p) in SUFFIXES and p.name[0] != ".")
        if not found:
            raise ItemrecError(f"There is no knowledge file at {path}. Correct knowledge.paths.")
        files += found
    return list(dict.fromkeys(files))


def read_statements(settings: KnowledgeSettings, root: Path, compute: Compute) -> Statements:
    files = knowledge_files(settings, root)
    _check_size(files, compute)
    statements, names = Statements(), [path.name for path in files]
    for path in files:
        log.info("Reading %s", path)
        source = path.name if names.count(path.name) == 1 else str(path)
        if _format(path) in TABLES:
            read_table(path, source, statements, compute)
        else:
            _read_text(path, source, statements)
    statements.complete()
    return statements


def _read_text(path: Path, source: str, into: Statements) -> None:
    suffix = _format(path)
    if suffix not in SUFFIXES:
        raise ItemrecError(
            f"{path} is not a kind of knowledge file that is known. Its name must end in one of "
            f"{', '.join(SUFFIXES)}, which .gz may follow."
        )
    try:
        with OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding="utf-8-sig") as file:
            if suffix in JSON:
                read_artists(file, path, source, into)
            else:
                rdf.read_rdf(file, suffix, path, source, into)
    except (OSError, EOFError, UnicodeDecodeError, zlib.error, lzma.LZMAError) as error:
        raise ItemrecError(f"{path} cannot be read: {error}. Save it again, in UTF-8.") from None


def _format(path: Path) -> str:
    name = path.with_suffix("") if path.suffix.lower() in (*OPENERS, ".zst") else path
    return name.suffix.lower()


def _check_size(files: list[Path], compute: Compute) -> None:
    plain = (*rdf.FORMATS, *JSON, ".csv", ".tsv")
    size = sum(p.stat().st_size * (1 if p.suffix.lower() in plain else 4) for p in files)
    if size * MEMORY_A_BYTE > compute.memory:
        raise ItemrecError(
            f"The knowledge files would take about {size * MEMORY_A_BYTE / 1e9:.1f} GB to link, "
            f"and a run may use {compute.memory / 1e9:.1f} GB. Cut them down to the music that you "
            "have, or raise compute.memory_gb."
        )
