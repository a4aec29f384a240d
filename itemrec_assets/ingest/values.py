"""Text into numbers and dates: the macros of values.sql, and the conventions that a file proves."""

import re
from collections.abc import Iterable
from importlib.resources import files

import duckdb

from itemrec_assets.ingest.layout import Layout
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.sources import DateOrder

MACROS = files(__package__).joinpath("values.sql").read_text("utf-8")

EITHER_MARK = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}")
DECIMAL_COMMA = re.compile(r"-?[\d.\s]*\d,\d+([eE][-+]?\d+)?|-?\d{1,3}(\.\d{3}){2,}")
DECIMAL_POINT = re.compile(r"-?[\d,\s]*\.\d+([eE][-+]?\d+)?|-?\d{1,3}(,\d{3}){2,}")
SERIAL_DAY = re.compile(r"[3-5]\d{4}([.,]\d+)?")
DAY_AND_MONTH = re.compile(r"(\d\d?)[/-](\d\d?)[/-]\d\d")


def define_macros(db: duckdb.DuckDBPyConnection) -> None:
    # That optimizer lifts the rare spellings out of CASE and coalesce, and tries them on every row.
    others = "current_setting('disabled_optimizers')"
    db.execute(f"SET disabled_optimizers = {others} || ',common_subexpressions'")
    db.execute(MACROS)


def number_reader(
    layout: Layout, whole: Iterable[str], real: Iterable[str], mark: str | None, section: str
) -> str:
    """The macro that reads a file's numbers, given its columns of whole and of real numbers."""
    if mark is None and layout.kind == "csv":
        counts = [cell for name in whole for cell in layout.values(name)]
        measures = [cell for name in real for cell in layout.values(name)]
        mark = _decimal_mark(layout, counts, measures, section)
    return "number_with_comma" if mark == "," else "number_with_point"


def _decimal_mark(layout: Layout, counts: list[str], measures: list[str], section: str) -> str:
    plain = [cell for cell in counts + measures if not EITHER_MARK.fullmatch(cell)]
    commas = sum(bool(DECIMAL_COMMA.fullmatch(cell)) for cell in plain)
    points = sum(bool(DECIMAL_POINT.fullmatch(cell)) for cell in plain)
    if commas or points:
        return "," if commas > points else "."
    for cell in counts:
        if grouped := EITHER_MARK.fullmatch(cell):
            return "," if grouped[1] == "." else "."
    for cell in measures:
        if (either := EITHER_MARK.fullmatch(cell)) and (
            either[1] == "," or layout.delimiter == ";"
        ):
            raise ItemrecError(
                f"{layout.part} has numbers like {cell}, where the mark may be decimal or may set "
                f"off thousands. Name the decimal mark: --set {section}.decimal=, "
                f"or --set {section}.decimal=."
            )
    return "."


def proven_order(firsts: int, seconds: int) -> DateOrder | None:
    """From how many dates have a first, and a second, number too large for a month."""
    if firsts == seconds or min(firsts, seconds) > 0.05 * max(firsts, seconds):
        return None
    return "dmy" if firsts > seconds else "mdy"


def order_in_sample(cells: Iterable[str]) -> DateOrder | None:
    dates = [date for cell in cells if (date := DAY_AND_MONTH.match(cell))]
    return proven_order(*(sum(int(date[place]) > 12 for date in dates) for place in (1, 2)))


def order_in_column(
    db: duckdb.DuckDBPyConnection, rows: str, column: str, where: object, section: str
) -> DateOrder | None:
    """Looks through the whole column. None if no date in it needs an order."""
    [(firsts, seconds, example)] = db.execute(f"""
        SELECT count() FILTER (a > 12), count() FILTER (b > 12),
            arg_min(left(x, 10), (a = b, x))
        FROM (SELECT {column} AS x, day_or_month(x, 1) AS a, day_or_month(x, 2) AS b FROM ({rows}))
        WHERE a IS NOT NULL
    """).fetchall()
    if example is None:
        return None
    if order := proven_order(firsts, seconds):
        return order
    raise ItemrecError(
        f"{where} has dates like {example.strip()}, and does not show whether the day or the month "
        f"comes first. Say which: --set {section}.date_order=dmy or --set {section}.date_order=mdy."
    )
