"""What `init` calls: looks at the user's files, and spells out how to read them."""

import glob
import json
import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from itemrec_assets.ingest.columns import (
    EVENT_COLUMNS,
    JOINER,
    Columns,
    key,
    listed,
    present,
    spelled_out,
)
from itemrec_assets.ingest.formats import FORMATS
from itemrec_assets.ingest.layout import HEAD, Layout, Unrecognised
from itemrec_assets.ingest.mapping import check_columns, columns_of, event_names, layout_of
from itemrec_assets.ingest.parts import File, Part, find_parts, matches, stamp
from itemrec_assets.ingest.people import Export, name_users
from itemrec_assets.ingest.side_tables import track_columns, track_layouts
from itemrec_assets.ingest.values import order_in_sample
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.sources import CatalogueSettings, EventSource, FormatName
from itemrec_assets.project.tables import EVENT_KINDS
from itemrec_assets.project.toml import validated

logger = logging.getLogger(__name__)


class Seen(NamedTuple):
    layout: Layout
    columns: Columns


@dataclass
class Group:
    """Files that make one source."""

    asked: EventSource
    place: File | None
    """The zip or folder of an export that may name no user."""
    seen: list[Seen]


def recognise_events(
    path: str | Sequence[str], root: Path, overrides: Mapping[str, Any]
) -> tuple[EventSource, ...]:
    """One source for each format and person at a path. `overrides` win.

    Give all the paths at once, so that one person's exports are told from a household's.
    """
    groups = [
        group
        for each in ([path] if isinstance(path, str) else path)
        for group in _sort_files(
            validated(EventSource, {**overrides, "path": each}, "--set events"), root
        )
    ]
    nameless = [group for group in groups if group.place]
    exports = [Export(_source(g, groups, root), _label(g), _owner(g, root)) for g in nameless]
    for group, user in zip(nameless, name_users(exports, root), strict=True):
        group.asked = group.asked.model_copy(update={"user": user})
    joined: dict[object, Group] = {}  # one person's files in one place, so that more may be added
    for group in groups:
        same = (group.asked.path, group.asked.format, group.asked.user, group.place)
        joined.setdefault(same, Group(group.asked, group.place, [])).seen.extend(group.seen)
    for group in joined.values():
        if group.asked.format == "table":
            _tell_unused(*group.seen[0], "events.columns")
    return tuple(_source(group, list(joined.values()), root) for group in joined.values())


def _source(group: Group, groups: Sequence[Group], root: Path) -> EventSource:
    source = group.asked
    others = [other for other in groups if other is not group and other.asked.path == source.path]
    if group.place and any(other.place != group.place for other in others):
        source = source.model_copy(update={"path": _path(group.place, root)})
    return _spell_out(source, group.seen, [s.layout.part for o in others for s in o.seen], root)


def _sort_files(asked: EventSource, root: Path) -> list[Group]:
    """By format and, where the files name no user, by the export that they belong to."""
    groups: dict[tuple[FormatName, File | None, str], list[Seen]] = defaultdict(list)
    refusals: dict[Part, ItemrecError] = {}
    parts = find_parts(asked.path, root)
    for part in parts:
        if asked.include and not matches(part.name, asked.include):
            continue
        try:
            layout = layout_of(part, asked)
            if layout.kind == "empty":
                continue
            name = asked.format if "format" in asked.model_fields_set else _format_of(layout)
            source = asked.model_copy(update={"format": name})
            layout = layout_of(part, source) if FORMATS[name].header else layout
            columns = columns_of(layout, source)
            nameless = FORMATS[name].personal or ("user_id" not in columns and "title" in columns)
            check_columns(
                layout, columns, source.model_copy(update={"user": "?"} if nameless else {})
            )
        except Unrecognised as refusal:
            refusals[part] = refusal
            continue
        place, series = _export_of(part) if nameless and not asked.user else (None, "")
        groups[name, place, series].append(Seen(layout, columns))
    if not groups:
        empty = ItemrecError(f"{parts[0]} is empty. Give a log that holds events.")
        raise max(refusals.items(), key=lambda r: stamp(r[0].file)[0], default=(0, empty))[1]
    if refusals:
        names = sorted({part.name for part in refusals})
        logger.warning(
            "Not logs, so not read: %s", ", ".join(names[:10] + ["..."] * (len(names) > 10))
        )
    return [
        Group(asked.model_copy(update={"format": name}), place, seen)
        for (name, place, _), seen in groups.items()
    ]


def _format_of(layout: Layout) -> FormatName:
    for name, known in FORMATS.items():
        if known.known_by and all(present(one.split("|"), layout.names) for one in known.known_by):
            return name
    if layout.kind != "csv" or present(EVENT_COLUMNS["timestamp"], layout.names):
        return "table"
    head = "\n".join([*layout.above, *map(layout.delimiter.join, layout.sample[:5])])
    for name, known in FORMATS.items():
        if known.first_row and re.search(known.first_row, head, re.MULTILINE):
            return name
    return "table"


def _export_of(part: Part) -> tuple[File, str]:
    """A zip is one export, as is a numbered series in a folder. Any other file is its own."""
    if part.member:
        return part.file, ""
    folder = part.file.parent
    while (folder.name.isdigit() or folder.name == "listens") and folder != folder.parent:
        folder = folder.parent
    is_series = re.match(r"(?i)streaming_?history|endsong|\d+\.jsonl", part.name)
    return folder, "" if is_series else part.name


def _path(place: File, root: Path) -> str:
    if isinstance(place, Path) and place.is_relative_to(root):
        return str(place.relative_to(root))
    return str(place)


def _label(group: Group) -> str:
    place, name = _export_of(group.seen[0].layout.part)
    return (name or place.name).lstrip(".").partition(".")[0]


def _owner(group: Group, root: Path) -> str | None:
    """The user that an export's rows name, or its user.json."""
    for layout, columns in group.seen:
        for name in columns.get("user_id", ()):
            if users := layout.values(name):
                return users[0]
    for part in find_parts(group.asked.path, root):
        if part.name == "user.json" and _export_of(part)[0] == group.place:
            with part.open() as stream, suppress(ValueError, KeyError, TypeError, RecursionError):
                return str(json.loads(stream.read(HEAD))["username"])
    return None


def _spell_out(
    source: EventSource, seen: Sequence[Seen], others: Sequence[Part], root: Path
) -> EventSource:
    """Only what holds for every file is written down; the rest is settled file by file."""
    known = FORMATS[source.format]
    shared = {
        role: names
        for role, names in seen[0].columns.items()
        if all(
            present(names, s.layout.names)
            and list(map(key, s.columns.get(role, ()))) == list(map(key, names))
            for s in seen
        )
    }

    def sample(role: str) -> Iterable[str]:
        for layout, columns in seen:
            for name in columns.get(role, ())[:1]:
                yield from layout.values(name.split(JOINER)[0])

    meanings = {key(name): kind for name, kind in event_names(source).items()}
    met = {
        n: meanings[key(n)]
        for n in sorted(set(sample("event")))
        if key(n) in meanings and n not in EVENT_KINDS
    }
    found = {
        "include": source.include or _include(source, [s.layout.part for s in seen], others, root),
        "header": source.header or known.header,
        "time_marks": source.time_marks or known.time_marks,
        "date_order": source.date_order or order_in_sample(sample("timestamp")),
        "columns": spelled_out(known.columns or shared) | source.columns,
        "event_names": (known.event_names or met) | source.event_names,
    }
    return source.model_copy(update=found)


def _include(
    source: EventSource, ours: Sequence[Part], others: Sequence[Part], root: Path
) -> tuple[str, ...]:
    """Patterns that leave room for later files of the same series, unless they catch another's."""
    there = find_parts(source.path, root)
    names = {part.name for part in ours}
    if all(part.name in names or stamp(part.file)[0] == 0 for part in there):
        return ()
    patterns = {re.sub(r"\d(.*\d)?", "[0-9]*", glob.escape(name)) for name in names}
    if any(matches(part.name, list(patterns)) for part in set(others) & set(there)):
        patterns = set(map(glob.escape, names))
    return tuple(sorted(patterns))


def recognise_catalogue(settings: CatalogueSettings, root: Path) -> CatalogueSettings:
    for path in filter(None, (settings.tags, settings.audio_features)):
        for layout in track_layouts(path, settings, root):
            track_columns(layout, settings, is_catalogue=False)
    if not settings.tracks:
        if settings.features:
            raise ItemrecError(
                "catalogue.features names columns of a tracks table. Give one with --tracks."
            )
        return settings
    layouts = track_layouts(settings.tracks, settings, root)
    first, *rest = (track_columns(layout, settings) for layout in layouts)
    used = first | {"features": settings.features}
    _tell_unused(layouts[0], used, "catalogue.columns or catalogue.features")
    shared = {
        role: names for role, names in first.items() if all(o.get(role) == names for o in rest)
    }
    return settings.model_copy(update={"columns": spelled_out(shared) | settings.columns})


def _tell_unused(layout: Layout, columns: Columns, setting: str) -> None:
    """A column of event names or lengths under an unusual name would else go unnoticed."""
    used = {key(p) for names in columns.values() for name in names for p in name.split(JOINER)}
    if unused := [repr(name[:40]) for name in layout.names if name and key(name) not in used]:
        names = ", ".join(unused[:20] + ["..."] * (len(unused) > 20))
        logger.info(
            "Columns of %s that are not used (see %s): %s", layout.part.name, setting, names
        )


def remarks(events: Sequence[EventSource], has_plays: bool = True) -> list[str]:
    """What was assumed about the logs, in sentences for `init` to print."""
    said = [remark for source in events for remark in _assumptions(source, has_plays)]
    people: dict[str, list[str]] = defaultdict(list)
    for source in events:
        if source.user:
            people[source.user].append(_shown(source))
    for user, names in people.items():
        said.append(f'Taken as the history of one person, "{user}": {", ".join(names)}.')
    if sum(map(len, people.values())) > 1:
        said.append("To split or join people, change `user` under [[events]] in itemrec.toml.")
    return said


def _assumptions(source: EventSource, has_plays: bool) -> Iterable[str]:
    if source.include and not FORMATS[source.format].personal:
        yield f"Of {source.path}, only files named {' or '.join(source.include)} are read."
    measured = any(map(listed(source.columns).get, ("ms_played", "seconds_played", "rating")))
    if source.format == "table" and has_plays and not measured:
        yield (
            f"{_shown(source)} has no column of play lengths, so any play in it is a full listen. "
            "If it does have one, set events.columns.ms_played."
        )
    if source.format == "scrobbler-log" and source.timezone == "UTC":
        yield f"If the player behind {_shown(source)} keeps local time, set events.timezone."


def _shown(source: EventSource) -> str:
    name = Path(source.path).name or source.path
    return f"{name} ({', '.join(source.include)})" if len(source.include) == 1 else name
