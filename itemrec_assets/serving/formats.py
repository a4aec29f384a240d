"""A list of tracks as text. In every format a title stays a title, and never becomes a command."""

import csv
import io
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from urllib.parse import quote

from rich.cells import cell_len, set_cell_size

from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.markdown import CONTROL
from itemrec_assets.serving.catalogue import Hit

SPOTIFY_ID = re.compile(
    r"(?:(?:spotify:|https://open\.spotify\.com/)(track|episode)[:/])?([0-9A-Za-z]{22})"
)
FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
WIDEST = 40  # of a title or an artist in the table

type FileOf = Callable[[str], Path | None]
"""From a track's id to the file that plays it."""


def formatted(hits: Sequence[Hit], format: str, file_of: FileOf = lambda _: None) -> str:
    if format == "m3u":
        return as_m3u(hits, file_of)
    return {"table": as_table, "json": as_json, "csv": as_csv, "links": as_links}[format](hits)


def one_line(text: str) -> str:
    return CONTROL.sub(" ", text)


def as_table(hits: Sequence[Hit]) -> str:
    if not hits:
        return "No track was found.\n"
    columns = {
        "#": [str(rank) for rank in range(1, len(hits) + 1)],
        "title": [_shortened(hit.title or "") for hit in hits],
        "artist": [_shortened(hit.artist or "") for hit in hits],
        "score": [f"{hit.score:#.3g}" for hit in hits],
        "id": [one_line(hit.track_id) for hit in hits],
        "why": [one_line(hit.reason or "") for hit in hits],
    }
    shown = [[name, *cells] for name, cells in columns.items() if any(cells)]
    widths = [max(map(cell_len, column)) for column in shown]
    rows = zip(*shown, strict=True)
    return "".join(
        "  ".join(map(set_cell_size, row, widths, strict=True)).rstrip() + "\n" for row in rows
    )


def as_json(hits: Sequence[Hit]) -> str:
    return json.dumps([vars(hit) for hit in hits], indent=2) + "\n"


def as_csv(hits: Sequence[Hit]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(field.name for field in fields(Hit))
    writer.writerows(map(_cell, vars(hit).values()) for hit in hits)
    return text.getvalue()


def as_m3u(hits: Sequence[Hit], file_of: FileOf) -> str:
    lines = ["#EXTM3U"]
    for hit in hits:
        seconds = round(hit.duration_ms / 1000) if hit.duration_ms else -1
        place = _location(hit.track_id, file_of(hit.track_id))
        lines += [f"#EXTINF:{seconds},{one_line(hit.label)}", place]
    return "\n".join(lines) + "\n"


def as_links(hits: Sequence[Hit]) -> str:
    if others := [hit.track_id for hit in hits if not spotify_link(hit.track_id)]:
        raise ItemrecError(
            f"{others[0]!r} is not a Spotify id, so it has no link. Choose m3u or csv instead."
        )
    return "".join(f"{spotify_link(hit.track_id)}\n" for hit in hits)


def spotify_link(track_id: str) -> str | None:
    match = SPOTIFY_ID.fullmatch(track_id)
    return f"https://open.spotify.com/{match[1] or 'track'}/{match[2]}" if match else None


def _location(track_id: str, file: Path | None) -> str:
    if file:
        return file.as_uri() if CONTROL.search(str(file)) else str(file)
    return spotify_link(track_id) or quote(track_id, safe="/:")


def _shortened(text: str) -> str:
    text = one_line(text)
    return text if cell_len(text) <= WIDEST else set_cell_size(text, WIDEST - 1) + "…"


def _cell(value: object) -> object:
    """A spreadsheet runs text that looks like a formula, unless an apostrophe comes first."""
    if not isinstance(value, str):
        return value
    text = one_line(value)
    return f"'{text}" if FORMULA.match(text) else text
