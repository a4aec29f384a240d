"""Gives each audio file to a track in the catalogue, or makes a new track of it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import duckdb
import polars as pl

from itemrec_assets.ingest.values import define_macros
from itemrec_assets.project.names import name_key, song_title
from itemrec_assets.project.tables import AUDIO_FILE, SOUND

TRACK_NUMBER = re.compile(r"^\d{1,3}(\s*[-.]\s+|\s+(?=.* - ))")
WORD = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|[^\W_]+")
SHORTEST_ID = 5  # characters; a shorter word in a name could be a track number or a year
COPY = ""  # in place of an id, for a file whose track has one already


class File(NamedTuple):
    file: str
    title: str
    creator: str | None
    album: str | None
    has_tags: bool


class Track(NamedTuple):
    track_id: str
    creator_key: str
    title: str
    album: str | None


type Rule = Callable[[File], Iterable[str]]
"""The tracks that a file may be, the likeliest first."""


def with_audio_files(
    catalogue: pl.DataFrame, files: pl.DataFrame, folder: Path
) -> tuple[pl.DataFrame, dict[str, int]]:
    """The catalogue with the columns of AUDIO and the new tracks, and counts for people."""
    files = _named(files.filter(pl.col("fault").is_null()))
    matches, counts = _match(catalogue, files)
    files = files.with_columns(track_id=pl.Series(matches, dtype=pl.String))
    matched = files.filter(pl.col("track_id") != COPY)
    new = files.filter(pl.col("track_id").is_null()).unique("digest", keep="first")
    new = new.join(matched, "digest", "anti").with_columns(track_id="file")
    counts |= {"new tracks": len(new), "further copies": len(files) - len(matched) - len(new)}
    given = pl.concat([matched, new]).select(
        "track_id", "title", "artist", "creators", "album", "duration_ms", "tags", SOUND.name,
        (f"{folder.as_posix()}/" + pl.col("file")).alias(AUDIO_FILE.name),
        release_date=pl.date("year", 1, 1),
    )  # fmt: skip
    return _joined(catalogue, given), counts


def _named(files: pl.DataFrame) -> pl.DataFrame:
    """A file without a title tag is read as "03 - Artist - Title", or any end of that."""
    names = [TRACK_NUMBER.sub("", PurePosixPath(file).stem) for file in files["file"]]
    name = pl.lit(pl.Series(names, dtype=pl.String))
    artist, title = (name.str.extract(r"^(.+?) - (.+)$", group) for group in (1, 2))
    files = files.with_columns(
        artist=pl.coalesce("artist", pl.when(pl.col("title").is_null()).then(artist)),
        title=pl.coalesce("title", title, name),
        has_tags=pl.col("title").is_not_null(),
    )
    with duckdb.connect() as db:
        define_macros(db)
        db.register("credits", files.select("artist").to_arrow())
        split = db.sql("SELECT coalesce(each_once(creators_in(artist)), []) FROM credits").pl()
    return files.with_columns(creators=split.to_series())


def _match(catalogue: pl.DataFrame, table: pl.DataFrame) -> tuple[list[str | None], dict[str, int]]:
    """The surest rule goes first. A track keeps one file, so each rule sees what is left."""
    columns = table.select("file", "title", _main_creator(), "album", "has_tags")
    files = [File(*row) for row in columns.rows()]
    ids = _spellings(catalogue["track_id"])
    named = _by_same_artists(catalogue, files)
    rules: list[tuple[str, Rule, bool]] = [
        ("matched by id", _by_whole_name(ids, files), True),
        ("matched by tags", _by_album(named), True),
        ("matched by tags", _by_names(named, str), True),
        ("matched by id", _by_word(ids), True),
        ("matched by tags", _by_names(named, song_title), False),
    ]
    matches: list[str | None] = [None] * len(files)
    taken: set[str] = set()
    counts = Counter({label: 0 for label, _, _ in rules})
    for label, rule, is_same_recording in rules:
        for place, file in enumerate(files):
            if matches[place] is not None or not (tracks := list(rule(file))):
                continue
            if (free := next((track for track in tracks if track not in taken), None)) is not None:
                matches[place] = free
                taken.add(free)
                counts[label] += 1
            elif is_same_recording:
                matches[place] = COPY
    return matches, dict(counts)


def _main_creator() -> pl.Expr:
    return pl.col("creators").list.first()


def _spellings(ids: pl.Series) -> dict[str, str]:
    """An id as it is, and without a prefix such as "spotify:track:", which a file name may lack."""
    bare = ids.str.replace("^.*:", "")
    alone = bare.is_unique()
    return dict(zip(bare.filter(alone), ids.filter(alone), strict=True)) | {i: i for i in ids}


def _by_whole_name(ids: dict[str, str], files: list[File]) -> Rule:
    """Not "7.mp3" if it has a title, nor a name that several folders use: those are numbers."""
    paths = [PurePosixPath(file.file) for file in files]
    folders = Counter(stem for stem, _ in {(path.stem, path.parent) for path in paths})

    def rule(file: File) -> Iterable[str]:
        path = PurePosixPath(file.file)
        names = [file.file]
        if not (file.has_tags and re.fullmatch(r"\d\d?", path.stem)):
            names.append(str(path.with_suffix("")))
            names += [path.name, path.stem] if folders[path.stem] == 1 else []
        return [ids[name] for name in names if name in ids][:1]

    return rule


def _by_word(ids: dict[str, str]) -> Rule:
    """An id among other words, or padded with zeros."""

    def rule(file: File) -> Iterable[str]:
        words = WORD.findall(PurePosixPath(file.file).stem)
        likely = [word for word in words if len(word) >= SHORTEST_ID and not word.isalpha()]
        found = {ids.get(word) or ids.get(word.lstrip("0"), "") for word in likely} - {""}
        return found if len(found) == 1 else ()

    return rule


def _by_same_artists(catalogue: pl.DataFrame, files: list[File]) -> list[Track]:
    wanted = {name_key(file.creator) for file in files if file.creator}
    tracks = catalogue.select("track_id", _main_creator(), "title", "album")
    tracks = tracks.drop_nulls(["creators", "title"])
    keys = {name: key for name in tracks["creators"].unique() if (key := name_key(name)) in wanted}
    tracks = tracks.filter(pl.col("creators").is_in(list(keys)))
    return [Track(track, keys[creator], *names) for track, creator, *names in tracks.rows()]


def _by_album(tracks: list[Track]) -> Rule:
    """An artist may have an "Intro" on every album."""
    known: dict[tuple[str, ...], list[str]] = {}
    for track, creator, title, album in tracks:
        if album:
            known.setdefault((creator, name_key(title), name_key(album)), []).append(track)
    return lambda file: known.get(
        tuple(name_key(name or "") for name in (file.creator, file.title, file.album)), ()
    )


def _by_names(tracks: list[Track], spell: Callable[[str], str]) -> Rule:
    known: dict[tuple[str, str], list[str]] = {}
    for track, creator, title, _ in tracks:
        known.setdefault((creator, name_key(spell(title))), []).append(track)
    return lambda file: known.get((name_key(file.creator or ""), name_key(spell(file.title))), ())


def _joined(catalogue: pl.DataFrame, given: pl.DataFrame) -> pl.DataFrame:
    """A file's tags fill the catalogue's gaps, and never overrule it."""
    both = catalogue.join(given, "track_id", "full", coalesce=True, suffix=" given")
    plain = ("title", "artist", "album", "duration_ms", "release_date")
    filled = [pl.coalesce(name, f"{name} given") for name in plain]
    filled += [
        pl.when(pl.col(name).list.len() > 0).then(name).otherwise(f"{name} given").fill_null([])
        for name in ("creators", "tags")
    ]
    labels = [name for name, kind in catalogue.schema.items() if kind == pl.List(pl.String)]
    both = both.with_columns(
        *filled,
        pl.col("podcast").fill_null(False),
        listed=pl.col("listed").fill_null(False) | pl.col(SOUND.name).is_not_null(),
    ).with_columns(pl.col(labels).fill_null([]))
    return both.select(*catalogue.columns, AUDIO_FILE.name, SOUND.name).sort("track_id")
