"""Any table that a user brings, as SQL over DuckDB's readers, and the line that each row is on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice

import duckdb
import numpy as np

from itemrec_assets.ingest.columns import JOINER, key
from itemrec_assets.ingest.layout import MAX_LINE, MAX_NESTING, Layout, split_rows, too_deep
from itemrec_assets.ingest.staging import Staged, staged
from itemrec_assets.project.compute import Compute
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.sql import file_literal, identifier, literal

TOO_DEEP = "nested too deeply"
MAX_MALFORMED = 1_000_000
# The Parquet decoder raises the base class itself.
BAD_FILE = (duckdb.InvalidInputException, duckdb.ConversionException, duckdb.Error)
MALFORMED = {
    "MISSING COLUMNS": "fewer fields than the header",
    "TOO MANY COLUMNS": "more fields than the header",
    "UNQUOTED VALUE": "a quote out of place",
}


class Scan:
    """One open file. `column` gives SQL for a column, and `rows` what to select it from."""

    def __init__(
        self, db: duckdb.DuckDBPyConnection, layout: Layout, file: Staged, section: str
    ) -> None:
        self.db, self.layout, self.file, self.section = db, layout, file, section
        self.is_json = layout.kind.startswith("json")
        self.types: dict[str, str] = {}
        self._paths: dict[str, int] = {}
        self._used: set[str] = set()
        if layout.kind == "parquet":
            described = db.execute(f"DESCRIBE FROM {self._reader()}").fetchall()
            self.types = {row[0]: row[1] for row in described}

    def column(self, *names: str) -> str:
        """The first of these columns that has a value, as trimmed text."""
        cells = [
            f"cell({self._text(n)})" if self.types.get(n, "VARCHAR") == "VARCHAR" else self._text(n)
            for n in names
        ]
        return f"coalesce({', '.join(cells)})" if cells else "NULL::VARCHAR"

    def _text(self, name: str) -> str:
        names = self.layout.names
        if JOINER in name and name not in names:
            return f"concat_ws(' ', {', '.join(map(self._text, name.split(JOINER)))})"
        if self.is_json:
            return f"cells[{self._paths.setdefault(name, len(self._paths) + 1)}]"
        if names.count(name) > 1:
            raise ItemrecError(f'{self.layout.part} has two columns named "{name}". Rename one.')
        if self.layout.kind == "csv":
            self._used.add(f"c{names.index(name)}")
            return f"c{names.index(name)}"
        column, kind = identifier(name), self.types.get(name, "VARCHAR")
        if kind.endswith("]"):
            return f"to_json({column})::VARCHAR"
        if kind == "BLOB":  # text, from writers that do not mark it as such
            return f"try(decode({column}))"
        if kind in ("DOUBLE", "FLOAT"):  # pandas saves whole numbers so, once one is missing
            return f"nullif(regexp_replace({column}::VARCHAR, '\\.0$', ''), 'nan')"
        return f"{column}::VARCHAR"

    def rows(self, numbered: bool = False) -> str:
        """Call it after `column`. Numbered rows have an `ordinality`, and take one thread."""
        reader = self._reader() + (" WITH ORDINALITY" if numbered else "")
        if numbered and self._used:
            # DuckDB drops a row for bad bytes only in a column that is read: read the same ones.
            return f"(FROM {reader} WHERE hash({', '.join(sorted(self._used))}) <> 0)"
        if not self.is_json:
            return reader
        paths = ", ".join(literal(self._pointer(name)) for name in self._paths)
        opened = "strlen(json) - strlen(replace(replace(json, '[', ''), '{', ''))"
        return f"""(SELECT *, CASE WHEN strlen(json) > {MAX_NESTING} AND {opened} > {MAX_NESTING}
            THEN error('{TOO_DEEP}') ELSE json_extract_string(json, [{paths}]) END AS cells
            FROM {reader})"""

    def _pointer(self, name: str) -> str:
        return "/" + name.replace("~", "~0").replace("/", "~1").replace(".", "/")

    @property
    def not_a_record(self) -> str:
        """SQL that is true for a row of a JSON file that is not an object."""
        return "NOT coalesce(starts_with(json, '{'), false)" if self.is_json else "false"

    def _reader(self) -> str:
        layout, path = self.layout, file_literal(self.file.path)
        if layout.kind == "parquet":
            hive = (
                "hive_partitioning = true, hive_types_autocast = false" if layout.part.keys else ""
            )
            return f"read_parquet({path}, {hive or 'hive_partitioning = false'})"
        plain = f"{path}, hive_partitioning = false, compression = 'uncompressed'"
        if layout.kind == "json-array":
            return f"read_json_objects({plain}, format = 'array')"
        if layout.kind == "json-lines":
            return f"read_json_objects({plain}, format = 'newline_delimited', ignore_errors = true)"
        columns = ", ".join(f"c{at}: 'VARCHAR'" for at in range(len(layout.names)))
        quote = literal('"' if layout.quoted else "")
        return f"""read_csv({plain}, auto_detect = false, header = false, columns = {{{columns}}},
            skip = {self.file.header_lines}, delim = {literal(layout.delimiter)},
            quote = {quote}, escape = {quote}, max_line_size = {2 * MAX_LINE},
            null_padding = {not layout.has_header and not layout.quoted},
            store_rejects = true, rejects_limit = {MAX_MALFORMED})"""

    def is_header(self, cell: str, names: Sequence[str]) -> str:
        """SQL that is true where a cell repeats its column's name, as in files joined together."""
        return f"key({cell}) IN ({', '.join(literal(key(name)) for name in names)})"

    def lines(self, rows: int, ordinals: np.ndarray) -> tuple[np.ndarray, list[tuple[int, str]]]:
        """After a scan that gave `rows` rows: the lines of some, and of those that were malformed.

        In Parquet and in a JSON array, the record's number stands in for its line.
        """
        if self.layout.kind in ("parquet", "json-array"):
            return ordinals, []
        faults = self._faults()
        above = len(self.layout.above)
        if not faults and not len(ordinals):
            return ordinals, []
        starts, empty = self._record_starts(rows + len(faults))
        no_rows = np.union1d(empty, list(faults)).astype(np.int64)
        if len(starts) - len(no_rows) != rows or no_rows.max(initial=-1) >= len(starts):
            raise ItemrecError(
                f"{self.layout.part} has quotes that do not pair up, so its rows cannot be told "
                "apart. Quote whole fields, and double each quote within a field."
            )
        malformed = [(int(starts[at]) + above + 1, why) for at, why in faults.items() if why]
        rows_before = no_rows - np.arange(len(no_rows))
        records = ordinals - 1 + rows_before.searchsorted(ordinals - 1, "right")
        return np.array([starts[at] for at in records.tolist()], np.int64) + above + 1, malformed

    def _faults(self) -> dict[int, str | None]:
        """Why DuckDB dropped each record, by its number from 0; None where it held nothing."""
        if self.is_json:
            return {}
        found = self.db.execute(
            """SELECT line, min(error_type::VARCHAR),
                bool_and(regexp_full_match(csv_line, '[\\s,;|"]*|\\s*(#[^\\t,;]*|```\\w*)\\s*')),
                bool_or(error_type = 'UNQUOTED VALUE'
                    AND contains(trim(csv_line, chr(10)), chr(10)))
            FROM reject_errors GROUP BY line ORDER BY line"""
        ).fetchall()
        bad_bytes = f"not {self.layout.encoding} text (see {self.section}.encoding)"
        faults: dict[int, str | None] = {}
        for line, fault, is_blank, runs_on in found:
            at = line - 1 - self.file.header_lines
            if runs_on:
                raise ItemrecError(
                    f"{self.layout.part}, near line {at + len(self.layout.above) + 1}: a quote is "
                    "opened and not closed, which swallows the rows after it. Correct that line."
                )
            faults[at] = None if is_blank else MALFORMED.get(fault, bad_bytes)
        if self.db.execute("SELECT count() FROM reject_errors").fetchall()[0][0] >= MAX_MALFORMED:
            raise ItemrecError(
                f"{self.layout.part} has {MAX_MALFORMED:,} malformed fields or more, which is the "
                "limit. Check that its header has as many fields as its rows."
            )
        return faults

    def _record_starts(self, records: int) -> tuple[range | np.ndarray, Sequence[int]]:
        """The line on which each record starts, and the records that are passed over as empty."""
        file = self.file
        passed_over = file.empty_lines if self.is_json or len(self.layout.names) > 1 else ()
        if records + len(passed_over) == file.lines:
            return range(file.lines), passed_over
        with file.path.open(encoding="utf-8", errors="replace") as text:
            lines = islice(text, file.header_lines, None)
            if self.is_json:
                return range(file.lines), [at for at, line in enumerate(lines) if not line.strip()]
            reader = split_rows(lines, self.layout.delimiter, self.layout.quoted)
            starts = np.fromiter(chain([0], (reader.line_num for _ in reader)), np.int64)[:-1]
        return starts, np.flatnonzero(np.isin(starts, passed_over)).tolist()

    def check_whole(self, last_malformed: int) -> None:
        if not self.file.ends_whole and last_malformed == len(self.layout.above) + self.file.lines:
            raise ItemrecError(
                f"{self.layout.part} is cut short: it stops within line {last_malformed}. "
                "Let it finish being written, or remove that line."
            )

    def forget_faults(self) -> None:
        """Call it before the one scan whose malformed rows `lines` is to report."""
        self.db.execute("DROP TABLE IF EXISTS reject_errors; DROP TABLE IF EXISTS reject_scans")


@contextmanager
def scanning(
    db: duckdb.DuckDBPyConnection, layout: Layout, compute: Compute, section: str
) -> Iterator[Scan]:
    """`section` is the table of itemrec.toml that messages point to."""
    with staged(layout, compute, section) as file:
        try:
            yield Scan(db, layout, file, section)
        except duckdb.Error as error:
            if type(error) not in BAD_FILE:
                raise
            if TOO_DEEP in str(error):
                raise too_deep(layout.part) from None
            cause = str(error).splitlines()[0].replace(str(file.path), layout.part.name)
            raise ItemrecError(
                f"{layout.part} is damaged or cut short. Let it finish being written, correct it, "
                f"or fetch it again. The reader says: {cause}"
            ) from None
