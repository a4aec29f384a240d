"""Reads tables of entities and of edges. MusicBrainz's table of artists is one of entities."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from itemrec_assets.ingest.layout import Layout, read_layout
from itemrec_assets.ingest.parts import Part
from itemrec_assets.ingest.scan import scanning
from itemrec_assets.ingest.values import define_macros
from itemrec_assets.knowledge.dates import partial_date, year_first
from itemrec_assets.knowledge.statements import Record, Statements, short_id
from itemrec_assets.knowledge.vocabulary import ATTRIBUTES, KINDS, term
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.names import name_key

EDGE_COLUMNS = (
    ("subject", "subjectid", "source", "sourceid", "from", "head", "src"),
    ("relation", "predicate", "relationship", "property", "type", "label"),
    ("object", "objectid", "target", "targetid", "to", "tail", "dst"),
)
ID_COLUMNS = ("id", "entityid", "gid", "mbid", "iri", "uri", "artistid", "trackid")
ARTIST_COLUMNS = {"beginarea", "beginareaname", "areaname", "sortname", "gender", "artistid"}
HEADER_WORDS = {*ID_COLUMNS, *ATTRIBUTES, *(name for names in EDGE_COLUMNS for name in names)}
NULLS = ("\\N", "NULL", "#N/A")
UNKNOWN = ("", "-", "?", "na", "n/a", "nan", "none", "null", "unknown", "present")
DATES = ("began", "ended")

type Row = dict[str, str]


def read_table(part: Part, encoding: str, source: str, into: Statements, compute: Compute) -> None:
    layout = read_layout(part, HEADER_WORDS, encoding, "knowledge")
    if layout.kind == "empty":
        raise ItemrecError(f"{part} is empty. Export it again, or do without it.")
    header = [term(column) for column in layout.names]
    rows = list(_filled(header, _cells(layout, compute)))
    _turn_dates(rows, [column for column in header if ATTRIBUTES.get(column) in DATES])
    ends = [_first_of(header, names) for names in EDGE_COLUMNS]
    id = _first_of(header, ID_COLUMNS)
    name = _column_for(header, "name") or _first_of(header, ["label", "artist"])
    try:
        if all(ends):
            _read_edges(rows, header, ends, source, into)
        elif id or name:
            _read_entities(rows, header, id, name, source, into)
        else:
            raise ItemrecError(
                "entities need the columns id, name and kind, and edges need subject, relation and "
                f"object, but it has {', '.join(layout.names)}. Rename them."
            )
    except ItemrecError as error:
        raise ItemrecError(f"{part}: {error}") from None


def _cells(layout: Layout, compute: Compute) -> list[tuple[str | None, ...]]:
    """As text, with None for an empty cell and for a column that has no name."""
    with compute.duckdb() as db, scanning(db, layout, compute, "knowledge") as scan:
        define_macros(db)
        cells = ", ".join(scan.column(name) if term(name) else "NULL" for name in layout.names)
        scan.forget_faults()
        rows = db.execute(f"SELECT {cells} FROM {scan.rows()}").fetchall()
        for line, fault in scan.lines(len(rows), np.zeros(0, int))[1]:
            raise ItemrecError(f"{layout.part}, line {line}: {fault}. Correct that line.")
    return rows


def _filled(header: list[str], rows: Iterable[Sequence[str | None]]) -> Iterator[Row]:
    """Without empty rows, and without the headers of files that were joined on."""
    for row in rows:
        cells = zip(header, row, strict=True)
        filled = {column: cell for column, cell in cells if cell and cell not in NULLS}
        if any(term(cell) != column for column, cell in filled.items()):
            yield filled


def _turn_dates(rows: list[Row], columns: list[str]) -> None:
    cells = [(row, column) for row in rows for column in columns if column in row]
    turned = year_first(row[column] for row, column in cells)
    for row, column in cells:
        row[column] = turned.get(row[column], row[column])


def _first_of(header: list[str], names: Iterable[str]) -> str:
    return next((name for name in names if name in header), "")


def _column_for(header: list[str], attribute: str) -> str:
    return _first_of(header, (name for name in ATTRIBUTES if ATTRIBUTES[name] == attribute))


def _read_edges(
    rows: Iterable[Row], header: list[str], ends: list[str], source: str, into: Statements
) -> None:
    dated = [_column_for(header, attribute) for attribute in DATES]
    for row in rows:
        if missing := [column for column in ends if column not in row]:
            raise ItemrecError(f"the row {_shown(row)} has no {missing[0]}. Fill it in.")
        subject, relation, object = (row[column] for column in ends)
        subject, object = (into.mention(short_id(end), end, source) for end in (subject, object))
        into.relate(subject, relation, object, *(_date(row, column) for column in dated))


def _read_entities(
    rows: Iterable[Row], header: list[str], id: str, name: str, source: str, into: Statements
) -> None:
    of_artists = not ARTIST_COLUMNS.isdisjoint(header)
    for row in rows:
        if not (key := row.get(id) or row.get(name)):
            raise ItemrecError(f"the row {_shown(row)} has no id and no name. Fill one in.")
        record = into.record(short_id(key), source)
        if name in row:
            _name(record, row[name])
        if of_artists:
            record.tell("kind", "artist")  # MusicBrainz leaves the type of many artists empty
        for column in row:
            if column not in (id, name) and not _read_cell(record, row, column, into):
                into.unread[source, column] += 1


def _name(record: Record, name: str) -> None:
    if record.name and name_key(record.name) != name_key(name):
        raise ItemrecError(
            f"the id {record.id!r} is {name!r} here, and {record.name!r} earlier in "
            f"{record.source}. Ids are shared by all knowledge files, so give one of them another."
        )
    record.name = name


def _read_cell(record: Record, row: Row, column: str, into: Statements) -> bool:
    attribute, value = ATTRIBUTES.get(column), row[column]
    if attribute is None or (attribute == "country" and len(value) > 2):
        predicate = "based_in" if attribute else column
        return all(into.relate_to_name(record, predicate, v.strip()) for v in value.split("|") if v)
    if attribute in DATES and not _date(row, column):
        return True
    return record.tell(attribute, value) and (attribute != "kind" or term(value) in KINDS)


def _date(row: Row, column: str) -> str | None:
    if row.get(column, "").lower() in UNKNOWN:
        return None
    if when := partial_date(row[column]):
        return when
    raise ItemrecError(
        f"{row[column]!r} in the row {_shown(row)} is no date, or reads two ways. Write it as "
        "1994, 1994-04 or 1994-04-05."
    )


def _shown(row: Row) -> str:
    return repr(", ".join(row.values())[:80])
