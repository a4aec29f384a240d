"""Tables that render in the Dagster UI and read as they are in a terminal."""

import re
from collections.abc import Iterable, Sequence

from rich.cells import cell_len

MARKUP = re.compile(r"[\\|`*<\[]|(?<!\w)_|_(?!\w)")
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class Figure(str):
    """A number that is already formatted. It is set to the right, and not escaped."""


def text(value: str) -> str:
    """A user's text, which can then neither format the page nor steer the terminal."""
    return MARKUP.sub(r"\\\g<0>", CONTROL.sub(" ", value))


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [[_cell(value) for value in row] for row in [headers, *rows]]
    columns = list(zip(*cells, strict=True))
    widths = [max(3, *map(cell_len, column)) for column in columns]
    right = [any(isinstance(cell, Figure) for cell in column) for column in columns]

    def line(row: Sequence[str]) -> str:
        gaps = (" " * (width - cell_len(cell)) for width, cell in zip(widths, row, strict=True))
        padded = (g + c if r else c + g for g, c, r in zip(gaps, row, right, strict=True))
        return f"| {' | '.join(padded)} |"

    rule = ["-" * (w - 1) + (":" if r else "-") for w, r in zip(widths, right, strict=True)]
    return "\n".join(map(line, [cells[0], rule, *cells[1:]]))


def _cell(value: object) -> str:
    match value:
        case None:
            return ""
        case Figure():
            return value
        case bool():
            return "yes" if value else "no"
        case int():
            return Figure(f"{value:,}")
        case float():
            return Figure(f"{value:.4f}")
    return text(str(value))
