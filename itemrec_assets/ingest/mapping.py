"""A source's settings applied to one file: which column is what, and the SQL that follows."""

from collections.abc import Collection
from datetime import UTC, datetime, timedelta

import duckdb

from itemrec_assets.ingest.columns import (
    EVENT_COLUMNS,
    JOINER,
    Columns,
    guess,
    key,
    listed,
    names_a_track,
    present,
    vocabulary,
)
from itemrec_assets.ingest.formats import FORMATS, NEGATIVE, NO_TRACK, USUAL_EVENT_NAMES
from itemrec_assets.ingest.layout import Layout, Unrecognised, read_layout
from itemrec_assets.ingest.parts import Part
from itemrec_assets.ingest.scan import Scan
from itemrec_assets.ingest.shards import COLUMNS
from itemrec_assets.ingest.values import DAY_AND_MONTH, SERIAL_DAY, number_reader, order_in_column
from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.sources import EventSource
from itemrec_assets.project.sql import identifier, literal
from itemrec_assets.project.tables import EVENT_KINDS

EARLIEST = datetime(1980, 1, 3, tzinfo=UTC)  # clocks that were never set start in 1970 or 1980
MOST_AHEAD = timedelta(days=366)

FORGOTTEN = "a forgotten user"
EMPTY = "an empty row, a repeated header or a total"
PRIVATE = "played in private mode"
PRIVATE_ELSEWHERE = "marked as private in another export"
IGNORED = "an event that is mapped to ignore"
NOT_JSON = "not a JSON object"
STRAY = "a time before 1980 or more than a year ahead"
UNKNOWN_EVENT = "an unknown event name"
ON_PURPOSE = (FORGOTTEN, EMPTY, PRIVATE, PRIVATE_ELSEWHERE, IGNORED)

PLAYED = "coalesce(raw_ms_played::VARCHAR, raw_seconds_played)"
WHOLE = (["INTEGER"], ["BIGINT"])
ABOUT_THE_TRACK = ("title", "artist", "album", "duration_ms", "duration_seconds", "podcast")
WORDS = tuple(vocabulary(EVENT_COLUMNS, *(known.columns for known in FORMATS.values())))


def layout_of(part: Part, source: EventSource) -> Layout:
    words = (*WORDS, *vocabulary(listed(source.columns)))
    header = source.header or FORMATS[source.format].header
    return read_layout(part, words, source.encoding, "events", header)


def columns_of(layout: Layout, source: EventSource) -> Columns:
    """The settings win; the format, or else the usual names, give the other roles."""
    given, usual = listed(source.columns), FORMATS[source.format].columns
    wanted = (usual or guess(EVENT_COLUMNS, layout.names, given)) | given
    columns = {}
    for role, names in wanted.items():
        found = present(names, layout.names)
        if layout.kind.startswith("json"):  # a key may first appear far down the file
            spellings = (present([name], layout.names) or (name,) for name in names)
            found = tuple(name for (name,) in spellings) if found or usual else found
        if names and not found and names != usual.get(role):
            raise missing(layout, f'has no column "{names[0]}"', f"events.columns.{role}=NAME")
        if found:
            columns[role] = found
    has_user = "user_id" in given or present(columns.get("user_id", ()), layout.names)
    if usual and not has_user and (added := present(EVENT_COLUMNS["user_id"], layout.names)):
        columns["user_id"] = added[:1]  # several people's exports, joined by hand
    if layout.kind.startswith("json") and not usual:
        late = ("event", "ms_played", "rating")
        columns = {role: (role,) for role in late if role not in given} | columns
    return columns


def missing(layout: Layout, cause: str, setting: str) -> ItemrecError:
    names = ", ".join(name[:40] for name in layout.names[:40] if name)
    if not names and layout.kind.startswith("json"):
        return Unrecognised(
            f"{layout.part} holds no JSON record that can be read. "
            "Give one object a line, or one array of objects."
        )
    return Unrecognised(
        f"{layout.part} {cause}. Its columns are: {names}. Name the right one with --set {setting}."
    )


def check_columns(layout: Layout, columns: Columns, source: EventSource) -> None:
    seen = {role: names for role, names in columns.items() if present(names, layout.names)}
    if "timestamp" not in seen:
        setting = "events.columns.timestamp=NAME (events.header names the columns of a bare file)"
        raise missing(layout, "has no column for the timestamp", setting)
    if not names_a_track(columns) and not {"title", "album"} <= columns.keys():
        setting = "events.columns.track_id=NAME, or both events.columns.artist and .title"
        raise missing(layout, "has no column for the track_id", setting)
    if "user_id" not in seen and not source.user:
        setting = "events.columns.user_id=NAME, or for one person's history --set events.user=NAME"
        raise missing(layout, "has no column for the user_id", setting)


def event_names(source: EventSource) -> dict[str, str]:
    own = {kind: kind for kind in EVENT_KINDS}
    return {**own, **USUAL_EVENT_NAMES, **FORMATS[source.format].event_names, **source.event_names}


class Mapping:
    """SQL for a file's rows as events. Each has a `bin`: its month, or less than 0 for a fault."""

    def __init__(
        self, scan: Scan, source: EventSource, keep_private: bool, forgotten: Collection[str]
    ) -> None:
        self.scan, self.source, self.format = scan, source, FORMATS[source.format]
        self.columns = columns_of(scan.layout, source)
        check_columns(scan.layout, self.columns, source)
        self.describes_tracks = any(role in self.columns for role in ABOUT_THE_TRACK)
        cells = {role: scan.column(*self.columns.get(role, ())) for role in EVENT_COLUMNS}
        lengths = self._names("ms_played")
        # Whole numbers are left as they are: by way of text, they take a fifth of the reading.
        self._typed = {"ms_played"} if [scan.types.get(n) for n in lengths] in WHOLE else set()
        cells |= {role: identifier(lengths[0]) for role in self._typed}
        self._cells = ", ".join(f"{cell} AS raw_{role}" for role, cell in cells.items())
        self._values = self._value_columns()
        self._faults = self._fault_tests(keep_private, forgotten)
        self.faults = {-number: reason for number, reason in enumerate(self._faults, 1)}
        self._bins = {reason: number for number, reason in self.faults.items()}

    def rows(self, numbered: bool = False) -> str:
        ordinality = ", ordinality" if numbered else ""
        cells = f"""SELECT {self._cells}, {self.scan.not_a_record} AS not_a_record {ordinality},
            {self._typed_time() or "NULL"} AS typed_time FROM {self.scan.rows(numbered)}"""
        tests = " ".join(f"WHEN {self._faults[why]} THEN {at}" for at, why in self.faults.items())
        ends = (self.source.time_marks or self.format.time_marks) == "end"
        start = "time - 1000 * coalesce(ms_played, 0)" if ends else "time"
        return f"""
            SELECT *, coalesce(fault, year(began) * 100 + month(began))::INTEGER AS bin FROM (
                SELECT *, CASE WHEN fault IS NULL THEN make_timestamp({start})
                    WHEN fault = {self._bins[PRIVATE]} THEN try(make_timestamp({start}))
                END AS began
                FROM (SELECT *, CASE {tests} END AS fault
                    FROM (SELECT *, {self._values} FROM ({cells}))))"""

    def events(self, private_copies: Collection[int]) -> str:
        """The canonical columns, with what the log says of each track.

        The events whose hashes are `private_copies` go into the bin for PRIVATE_ELSEWHERE.
        """
        about = """, raw_title AS title, raw_artist AS artist, raw_album AS album, duration_ms,
            flag(raw_podcast) AS podcast"""
        skipped = "CASE WHEN event = 'play' AND flag(raw_skipped) THEN 'skip' ELSE event END"
        event = skipped if "skipped" in self.columns else "event"
        events = f"""
            SELECT CASE WHEN began IS NOT NULL THEN user_id END AS user_id, track_id,
                make_timestamptz(epoch_us(began)) AS timestamp,
                {event} AS event,
                ms_played, rating::FLOAT AS rating, bin {about if self.describes_tracks else ""}
            FROM ({self.rows()})"""
        if not private_copies:
            return events
        return f"""SELECT * REPLACE (CASE
            WHEN bin > 0 AND hash({COLUMNS}) IN (SELECT unnest({list(private_copies)}::UBIGINT[]))
            THEN {self._bins[PRIVATE_ELSEWHERE]} ELSE bin END AS bin) FROM ({events})"""

    def _value_columns(self) -> str:
        number = number_reader(
            self.scan.layout,
            self._names("ms_played", "duration_ms"),
            self._names("rating", "seconds_played", "duration_seconds"),
            self.source.decimal,
            "events",
        )

        def milliseconds(exact: str, seconds: str) -> str:
            spans = f"coalesce({number}(raw_{seconds}), clock_seconds(raw_{seconds}))"
            value = f"raw_{exact}" if exact in self._typed else f"{number}(raw_{exact})"
            ways = {exact: value, seconds: f"1000 * {spans}"}
            return f"try_cast({self._first(ways)} AS BIGINT)"

        by_name = "name_id(coalesce(raw_artist, raw_album), raw_title)"
        return f"""
            coalesce(raw_user_id, {literal(self.source.user)}) AS user_id,
            {self._first({"track_id": "raw_track_id", "title": by_name})} AS track_id,
            {self._time()} AS time,
            {self._event()} AS event,
            {milliseconds("ms_played", "seconds_played")} AS ms_played,
            {milliseconds("duration_ms", "duration_seconds")} AS duration_ms,
            {self._first({"rating": f"{number}(raw_rating)"})} AS rating"""

    def _names(self, *roles: str) -> list[str]:
        return [name for role in roles for name in self.columns.get(role, ())]

    def _first(self, ways: dict[str, str]) -> str:
        """Leaves out the SQL for roles that the file lacks, which is quicker to plan."""
        return f"coalesce({', '.join([*(ways[r] for r in ways if r in self.columns), 'NULL'])})"

    def _typed_time(self) -> str | None:
        name = self.columns["timestamp"][0]
        if self.scan.types.get(name, "").startswith(("TIMESTAMP", "DATE")):
            return f"epoch_us({identifier(name)}::TIMESTAMPTZ)"
        return None

    def _time(self) -> str:
        source, layout = self.source, self.scan.layout
        if self._typed_time():
            return "typed_time"
        if source.time_format:
            parsed = f"try_strptime(raw_timestamp, {literal(source.time_format)})"
            try:
                self.scan.db.execute(f"SELECT {parsed} FROM (SELECT '' AS raw_timestamp)")
            except duckdb.Error:
                raise ItemrecError(
                    f"events.time_format is not a strptime pattern: {source.time_format}"
                ) from None
            return f"epoch_us({parsed}::TIMESTAMPTZ)"
        order = source.date_order
        column = self.columns["timestamp"][0].split(JOINER)[0]
        sample, unsampled_text = layout.values(column), self.scan.types.get(column) == "VARCHAR"
        if sample and all(map(SERIAL_DAY.fullmatch, sample)):
            return "epoch_us(serial_time(raw_timestamp)::TIMESTAMPTZ)"
        if not order and (unsampled_text or any(map(DAY_AND_MONTH.match, sample))):
            cells = f"SELECT {self._cells} FROM {self.scan.rows()}"
            order = order_in_column(self.scan.db, cells, "raw_timestamp", layout.part, "events")
        time = f"micros(raw_timestamp, {literal(order)})"
        if "#TZ/UNKNOWN" in map(str.strip, layout.above):  # the player's wall clock, as Unix time
            return f"epoch_us(try(make_timestamp({time})::TIMESTAMPTZ))"
        return time

    def _event(self) -> str:
        names = event_names(self.source)
        others = literal(names.pop("*", None))
        default = literal(self.source.default_event)
        if self.source.default_event == "play":
            lone_rating = f"NOT is_blank(raw_rating) AND {PLAYED} IS NULL"
            default = f"CASE WHEN {lone_rating} THEN 'rate' ELSE 'play' END"
        by_key = {key(name): kind for name, kind in names.items()}
        exact = {**{kind: by_key[key(kind)] for kind in EVENT_KINDS}, **self.source.event_names}
        quick = " ".join(f"WHEN raw_event = {literal(n)} THEN '{k}'" for n, k in exact.items())
        table = ", ".join(f"{literal(name)}: '{kind}'" for name, kind in by_key.items())
        return f"""CASE WHEN raw_event IS NULL THEN {default} {quick}
            ELSE coalesce(MAP {{{table}}}[key(raw_event)], {others}) END"""

    def _fault_tests(self, keep_private: bool, forgotten: Collection[str]) -> dict[str, str]:
        """The first that holds is why a row is not an event."""
        nothing = "coalesce(raw_user_id, raw_track_id, raw_title, raw_timestamp) IS NULL"
        header = self.scan.is_header("raw_timestamp", self.columns["timestamp"])
        total = "'total' IN (key(raw_user_id), key(raw_track_id), key(raw_timestamp))"
        bounds = (EARLIEST, datetime.now(UTC) + MOST_AHEAD)
        earliest, latest = (int(bound.timestamp() * 1e6) for bound in bounds)
        return {
            FORGOTTEN: f"sha256(user_id) IN ({', '.join(map(literal, forgotten))})"
            if forgotten
            else "false",
            NOT_JSON: "not_a_record",
            EMPTY: f"CASE WHEN time IS NULL THEN {nothing} OR {header} OR {total} END"
            if self.scan.layout.kind == "csv"
            else "false",
            PRIVATE: "false" if keep_private else "flag(raw_private)",
            PRIVATE_ELSEWHERE: "false",  # known only once the row is an event
            IGNORED: "event = 'ignore'",
            "no time": "time IS NULL AND raw_timestamp IS NULL",
            "a time that cannot be read (see events.date_order and events.time_format)": (
                "time IS NULL"
            ),
            "no user": "user_id IS NULL",
            NO_TRACK: "track_id IS NULL",
            UNKNOWN_EVENT: "event IS NULL",
            NEGATIVE: "ms_played < 0",
            "a play length that is not a number (see events.decimal)": (
                f"coalesce(ms_played > 10000000000, NOT is_blank({PLAYED}))"
            ),
            "a rating that is missing or not a number (see events.decimal)": (
                "CASE WHEN rating IS NULL THEN event = 'rate' OR NOT is_blank(raw_rating) END"
            ),
            STRAY: f"time NOT BETWEEN {earliest} AND {latest}",
        }
