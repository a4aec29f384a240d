"""Finds the knowledge files, and hands each to its reader."""

import io
import logging
from pathlib import Path

from itemrec_assets.ingest.parts import Part, find_parts, stamp
from itemrec_assets.knowledge import rdf
from itemrec_assets.knowledge.musicbrainz import read_artists
from itemrec_assets.knowledge.statements import Statements
from itemrec_assets.knowledge.tables import read_table
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.knowledge import KnowledgeSettings
from itemrec_assets.project.stamps import digest

log = logging.getLogger(__name__)

JSON = (".json", ".jsonl", ".ndjson")
TABLES = (".csv", ".tsv", ".txt", ".parquet")
SUFFIXES = (*rdf.FORMATS, *TABLES, *JSON)
MEMORY_A_BYTE = 12
"""Roughly what a byte of a plain file takes once read. A compressed byte takes four times that."""


def graph_inputs_version(settings: KnowledgeSettings, root: Path) -> str:
    """Changes when a file does. It reads none."""
    return digest([(str(part), stamp(part.file)) for part in _parts(settings, root)])


def read_statements(settings: KnowledgeSettings, root: Path, compute: Compute) -> Statements:
    parts = _parts(settings, root)
    _check_size(parts, compute)
    statements, names = Statements(), [part.name for part in parts]
    for part in parts:
        log.info("Reading %s", part)
        source = part.name if names.count(part.name) == 1 else str(part)
        if _suffix(part) in TABLES:
            read_table(part, settings.encoding, source, statements, compute)
        else:
            _read_text(part, source, statements)
    statements.complete()
    return statements


def _parts(settings: KnowledgeSettings, root: Path) -> list[Part]:
    parts = list(dict.fromkeys(part for path in settings.paths for part in find_parts(path, root)))
    if unknown := [part for part in parts if _suffix(part) not in SUFFIXES]:
        raise ItemrecError(
            f"{unknown[0]} is not a kind of knowledge file that is known. Its name must end in one "
            f"of {', '.join(SUFFIXES)}, which .gz, .bz2 or .zst may follow."
        )
    return parts


def _read_text(part: Part, source: str, into: Statements) -> None:
    try:
        with part.open() as stream, io.TextIOWrapper(stream, "utf-8-sig") as file:
            if _suffix(part) in JSON:
                read_artists(file, str(part), source, into)
            else:
                rdf.read_rdf(file, _suffix(part), str(part), source, into)
    except UnicodeDecodeError:
        raise ItemrecError(f"{part} is not UTF-8, as RDF and JSON must be. Save it so.") from None


def _suffix(part: Part) -> str:
    name = Path(part.name)
    return (name.with_suffix("") if part.codec else name).suffix.lower()


def _check_size(parts: list[Part], compute: Compute) -> None:
    packed = {part.file: part.packed or _suffix(part) == ".parquet" for part in parts}
    needed = MEMORY_A_BYTE * sum(
        stamp(file)[0] * (4 if is_so else 1) for file, is_so in packed.items()
    )
    if needed > compute.memory:
        raise ItemrecError(
            f"The knowledge files would take about {needed / 1e9:.1f} GB to link, and a run may "
            f"use {compute.memory / 1e9:.1f} GB. Cut them down to the music that you have, or "
            "raise compute.memory_gb."
        )
