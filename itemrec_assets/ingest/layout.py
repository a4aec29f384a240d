"""What the head of a file shows: its kind, its columns, and a sample of its rows."""

import codecs
import csv
import io
import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, takewhile
from typing import Any, BinaryIO, Literal

import pyarrow as pa
import pyarrow.parquet as pq

from itemrec_assets.ingest.columns import key
from itemrec_assets.ingest.parts import Part, check_unpacked, matches
from itemrec_assets.project.errors import ItemrecError

MAX_LINE = 1_000_000
MAX_NESTING = 500
HEAD = MAX_LINE + 1
SAMPLE_ROWS = 2000
HEADER_WITHIN = 40
DELIMITERS = ",;\t|"

csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE))


@dataclass(frozen=True)
class Layout:
    part: Part
    kind: Literal["csv", "json-lines", "json-array", "parquet", "empty"]
    names: tuple[str, ...] = ()
    """Keys within JSON objects are joined by dots."""
    sample: Sequence[Sequence[str]] = field(default=(), repr=False)
    encoding: str = "utf-8"
    delimiter: str = ","
    quoted: bool = True
    above: tuple[str, ...] = ()
    """The lines before the first row, header included."""
    has_header: bool = True

    def values(self, name: str) -> list[str]:
        """The sample's non-empty cells in a column."""
        if name not in self.names:
            return []
        at = self.names.index(name)
        return [cell for row in self.sample if at < len(row) and (cell := row[at].strip())]


class Unrecognised(ItemrecError):
    """Not a table of the kind that was wanted. Among other files, it may be something else."""


def too_long(part: Part) -> ItemrecError:
    return ItemrecError(
        f"{part} has a line of more than {MAX_LINE:,} bytes, which is the limit. "
        "Give CSV or JSON Lines with one record a line, or one JSON array of records."
    )


def too_deep(part: Part) -> ItemrecError:
    return ItemrecError(
        f"{part} has a record with more than {MAX_NESTING} lists and objects nested in it, "
        "which is the limit. Remove or flatten that record."
    )


def wrong_encoding(part: Part, encoding: str, section: str, where: str = "") -> ItemrecError:
    is_table = matches(part.name, ("*.csv*", "*.tsv*", "*.json*"))
    return (ItemrecError if is_table else Unrecognised)(
        f"{part}{where} is not {encoding} text. Name its encoding: --set {section}.encoding=cp1252 "
        "suits most CSV saved on Windows, and utf-16 suits Excel's Unicode text. "
        "Save a spreadsheet as CSV first."
    )


def read_layout(
    part: Part, words: Collection[str], encoding: str, section: str, header: Sequence[str] = ()
) -> Layout:
    """`words` are column names that mark the header; `header` stands in for a missing one."""
    with part.open() as stream:
        head = stream.read(HEAD)
    if head.startswith(b"PAR1"):
        return Layout(part, "parquet", _parquet_names(part))
    whole = len(head) < HEAD
    text = _decode(part, head, whole, encoding, section)
    if whole and re.fullmatch(r"\s*(\[\s*\]\s*)?", text):
        return Layout(part, "empty")
    if re.match(r"\s*\[\s*([\[\]{]|$)", text):
        return _json_layout(Layout(part, "json-array", encoding=encoding), _elements(text))
    if not whole:
        if "\n" not in text:
            raise too_long(part)
        text = text[: text.rindex("\n")]
    lines = text.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS]
    if text.lstrip().startswith("{"):
        return _json_layout(Layout(part, "json-lines", encoding=encoding), _objects(lines))
    blank = Layout(part, "csv", encoding=encoding)
    return _headerless(blank, lines, header) if header else _with_header(blank, lines, words)


def _decode(part: Part, head: bytes, whole: bool, encoding: str, section: str) -> str:
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    try:
        text = decoder.decode(head, final=whole)
    except UnicodeError as error:
        line = head.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise wrong_encoding(part, encoding, section, f", line {line},") from None
    if "\0" in text[:4]:
        raise wrong_encoding(part, encoding, section)
    return text.removeprefix("\ufeff")


def _parquet_names(part: Part) -> tuple[str, ...]:
    with part.open() as stream:
        if not part.packed:
            names = _schema_names(part, stream)
            keys = (folder.partition("=")[0] for folder in part.keys)
            return (*names, *(name for name in keys if name not in names))
        content = io.BytesIO()
        while chunk := stream.read(HEAD):
            content.write(chunk)
            check_unpacked(part.file, content.tell())
    return _schema_names(part, content)


def _schema_names(part: Part, stream: BinaryIO) -> tuple[str, ...]:
    try:
        return tuple(pq.read_schema(stream).names)
    except pa.ArrowInvalid, OSError:
        raise ItemrecError(
            f"{part} is a Parquet file that is damaged or cut short. "
            "Let it finish being written, or fetch it again."
        ) from None


def _elements(text: str) -> Iterator[Any]:
    """The whole elements at the start of a JSON array."""
    decoder, gap = json.JSONDecoder(strict=False), re.compile(r"[\s,]*")
    at = text.index("[") + 1
    try:
        while between := gap.match(text, at):
            element, at = decoder.raw_decode(text, between.end())
            yield element
    except ValueError:
        return


def _objects(lines: list[str]) -> Iterator[Any]:
    for line in lines:
        try:
            yield json.loads(line)
        except ValueError:
            continue


def _flatten(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, "" if value is None else str(value)


def _json_layout(layout: Layout, records: Iterator[Any]) -> Layout:
    try:
        rows = [dict(_flatten(r)) for r in islice(records, SAMPLE_ROWS) if isinstance(r, dict)]
    except RecursionError:
        raise too_deep(layout.part) from None
    names = tuple(dict.fromkeys(name for row in rows for name in row))
    return replace(layout, names=names, sample=[[row.get(n, "") for n in names] for row in rows])


def split_rows(lines: Iterable[str], delimiter: str, quoted: bool, strict: bool = False) -> Any:
    return csv.reader(
        lines,
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=strict,
    )


def _is_quoted(lines: list[str], delimiter: str) -> bool:
    """Tab-separated logs are mostly written raw, so that a quote in them is text."""
    if delimiter != "\t":
        return True
    opened = [cell for line in lines for cell in line.split("\t") if cell.startswith('"')]
    return bool(opened) and all(re.fullmatch(r'"([^"]|"")*"', cell) for cell in opened)


def _with_header(layout: Layout, lines: list[str], words: Collection[str]) -> Layout:
    known = {key(word) for word in words}

    def fit(choice: tuple[int, str]) -> tuple[int, bool, int, int]:
        at, delimiter = choice
        cells: list[str] = next(split_rows([lines[at]], delimiter, quoted=True), [])
        filled = sum(bool(cell.strip()) for cell in cells)
        return len(known & {key(cell) for cell in cells}), filled > 1, -at, filled

    rows = range(min(len(lines), HEADER_WITHIN))
    at, delimiter = max(((at, mark) for at in rows for mark in DELIMITERS), key=fit)
    quoted = _is_quoted(lines[at:], delimiter) or (
        delimiter == "\t" and _quotes_a_break(lines[at:])
    )
    names = [name.strip() for name in next(split_rows([lines[at]], delimiter, quoted=True), [])]
    sample = list(split_rows(lines[at + 1 :], delimiter, quoted))
    while names and not names[-1] and not any("".join(row[len(names) - 1 :]) for row in sample):
        names.pop()
    return replace(
        layout,
        names=tuple(names),
        sample=sample,
        delimiter=delimiter,
        quoted=quoted,
        above=tuple(lines[: at + 1]),
    )


def _quotes_a_break(lines: list[str]) -> bool:
    """Whether quotes are what makes every row as wide as the others."""
    try:
        widths = {len(row) for row in split_rows(lines, "\t", quoted=True, strict=True) if row}
    except csv.Error:
        return False
    return len(widths) == 1 and len({line.count("\t") for line in lines if line}) > 1


def _headerless(layout: Layout, lines: list[str], header: Sequence[str]) -> Layout:
    def is_row(line: str, delimiter: str) -> bool:
        cells = line.split(delimiter)
        return len(cells) >= len(header) - 1 and sum(map(bool, cells)) > 1

    tally = Counter(mark for mark in "\t,;|" for line in lines if is_row(line, mark))
    delimiter = max("\t,;|", key=tally.__getitem__)
    at = next((at for at, line in enumerate(lines) if is_row(line, delimiter)), 0)
    if not tally:
        at = sum(1 for _ in takewhile(lambda line: line.startswith("#"), lines))
    quoted = delimiter != "\t" or all(line.endswith('"') for line in lines[at:] if line)
    return replace(
        layout,
        names=tuple(header),
        sample=list(split_rows(lines[at:], delimiter, quoted)),
        delimiter=delimiter,
        quoted=quoted,
        above=tuple(lines[:at]),
        has_header=False,
    )
