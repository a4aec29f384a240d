"""The short forms of common graph queries. Each is fixed SQL, to which a value is only ever bound.

A form selects a `holder`, which is an artist, an album or a track, and a `reason`.
"""

from typing import NamedTuple

YEARS, NAME = "YEARS", "NAME"
_NAMED = "x.key IN (:key, :longer, :shorter)"


class Form(NamedTuple):
    takes: str
    help: str
    sql: str
    relation: str = ""
    """For a name: the relation in which an entity of that name must stand."""


def _credit(relation: str, verb: str) -> str:
    return f"""
        SELECT e.object AS holder, '{verb} ' || x.name AS reason
        FROM entities x JOIN edges e ON e.subject = x.id AND e.relation = '{relation}'
        WHERE {_NAMED}"""


def _having(relation: str, words: str) -> str:
    return f"""
        SELECT e.subject AS holder, '{words} ' || x.name AS reason
        FROM entities x JOIN edges e ON e.object = x.id AND e.relation = '{relation}'
        WHERE {_NAMED}"""


def _members(event: str, verb: str) -> str:
    return f"""
        SELECT e.object AS holder, x.name || ' {verb} ' || x.{event} AS reason
        FROM edges e JOIN entities x ON x.id = e.subject
        WHERE e.relation = 'member_of' AND x.kind = 'person'
            AND x.{event}_year BETWEEN :first AND :last"""


def _artists(kind: str, event: str, verb: str) -> str:
    return f"""
        SELECT id AS holder, name || ' {verb} ' || {event} AS reason FROM entities
        WHERE id GLOB 'artist:*' AND kind = '{kind}' AND {event}_year BETWEEN :first AND :last"""


_SHARES_MEMBER = f"""
    SELECT theirs.object AS holder, 'shares ' || p.name || ' with ' || x.name AS reason
    FROM entities x
    JOIN edges own ON own.object = x.id AND own.relation = 'member_of'
    JOIN entities p ON p.id = own.subject
    JOIN edges theirs ON theirs.subject = p.id AND theirs.relation = 'member_of'
    WHERE {_NAMED} AND theirs.object != x.id
    UNION ALL
    SELECT p.id, p.name || ' is a member of ' || x.name
    FROM entities x
    JOIN edges own ON own.object = x.id AND own.relation = 'member_of'
    JOIN entities p ON p.id = own.subject
    WHERE {_NAMED}"""

_ORIGIN = f"""
    WITH RECURSIVE within (id, name) AS (
        SELECT id, name FROM entities x WHERE {_NAMED}
        UNION
        SELECT e.subject, within.name
        FROM within JOIN edges e ON e.object = within.id AND e.relation = 'part_of'
    )
    SELECT e.subject AS holder, 'from ' || within.name AS reason
    FROM within JOIN edges e ON e.object = within.id AND e.relation IN ('comes_from', 'based_in')
    UNION ALL
    SELECT id, 'from ' || country FROM entities
    WHERE length(:key) = 2 AND id GLOB 'artist:*' AND lower(country) = :key"""

FORMS = {
    "member_died": Form(YEARS, "Bands with a member who died then.", _members("ended", "died")),
    "member_born": Form(YEARS, "Bands with a member born then.", _members("began", "was born")),
    "died": Form(YEARS, "Solo artists who died then.", _artists("person", "ended", "died")),
    "formed": Form(YEARS, "Bands formed then.", _artists("group", "began", "formed")),
    "member": Form(NAME, "This person's bands.", _credit("member_of", "with"), "member_of"),
    "shares_member_with": Form(
        NAME, "The other bands and solo work of this band's members.", _SHARES_MEMBER, "member_of"
    ),
    "written_by": Form(NAME, "What this person wrote.", _credit("wrote", "written by"), "wrote"),
    "produced_by": Form(
        NAME, "What this person produced.", _credit("produced", "produced by"), "produced"
    ),
    "label": Form(NAME, "Music on this label.", _having("released_on", "on"), "released_on"),
    "genre": Form(NAME, "Music of this genre.", _having("has_genre", "genre:"), "has_genre"),
    "origin": Form(NAME, "Artists from this place or country code.", _ORIGIN, "comes_from"),
    "award": Form(NAME, "Winners of this award.", _having("won", "won"), "won"),
}
