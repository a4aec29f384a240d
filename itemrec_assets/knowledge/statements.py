"""What the knowledge files say, under their own ids, before any of it is linked."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from itemrec_assets.knowledge import vocabulary
from itemrec_assets.knowledge.dates import earliest, partial_date
from itemrec_assets.knowledge.vocabulary import ARTISTS, KINDS, RELATIONS
from itemrec_assets.project.names import name_key

_MUSICBRAINZ = re.compile(r"https?://musicbrainz\.org/[a-z-]+/([0-9a-f-]{36})(?:#_)?")
_QUALIFIER = re.compile(r"\s+\([^()]*\)$")
_WORK_QUALIFIER = re.compile(r"\s+\([^()]*\b(?:song|album|EP|single|soundtrack|composition)\)$")
_HATNOTES = re.compile(r"^(?:\((?:This article|For |Not to be)(?:[^()]|\([^()]*\))*\)\s*)+")


@dataclass(slots=True, eq=False)
class Record:
    id: str
    source: str
    """The file that first described it. Two records of one file are two things."""
    name: str = ""
    kind: str | None = None
    description: str | None = None
    began: str | None = None
    ended: str | None = None
    country: str | None = None
    same_as: tuple[str, ...] = ()

    @property
    def plain_name(self) -> str:
        """Without what tells it from its namesakes: "Nirvana (band)" is "Nirvana"."""
        qualifier = _WORK_QUALIFIER if self.kind in ("track", "album") else _QUALIFIER
        return qualifier.sub("", self.name)

    def tell(self, attribute: str, value: str) -> bool:
        """Returns False for a value that cannot be read."""
        match attribute:
            case "kind":
                self.kind = narrower(self.kind, KINDS.get(vocabulary.term(value)))
            case "began" | "ended":
                if not (when := partial_date(value)):
                    return False
                setattr(self, attribute, earliest(getattr(self, attribute), when))
            case "same_as":
                self.same_as += (short_id(value),)
            case "description":
                self.description = self.description or _HATNOTES.sub("", value)
            case _:
                setattr(self, attribute, getattr(self, attribute) or value)
        return True


class Edge(NamedTuple):
    subject: str
    relation: str
    object: str
    began: str | None = None
    ended: str | None = None


@dataclass
class Statements:
    records: dict[str, Record] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)
    mentioned: dict[str, Record] = field(default_factory=dict)
    """What stands in for the end of an edge, if no file describes it."""
    unread: Counter[tuple[str, str]] = field(default_factory=Counter)
    """How many values were passed over, by file and by predicate or column."""

    def record(self, id: str, source: str) -> Record:
        if id not in self.records:
            self.records[id] = Record(id, source)
        return self.records[id]

    def mention(self, id: str, name: str, source: str) -> str:
        self.mentioned.setdefault(id, Record(id, source, name))
        return id

    def relate(
        self,
        one: str,
        predicate: str,
        other: str,
        began: str | None = None,
        ended: str | None = None,
    ) -> None:
        relation, inverse = vocabulary.relation(predicate)
        subject, object = (other, one) if inverse else (one, other)
        self.edges.append(Edge(subject, relation, object, began, ended))

    def relate_to_name(self, record: Record, predicate: str, name: str) -> bool:
        """As in `genre "rock"`. Returns False if the predicate is no relation that is known."""
        relation, inverse = vocabulary.relation(predicate)
        if relation not in RELATIONS:
            return False
        kind = RELATIONS[relation].subject if inverse else RELATIONS[relation].object
        # Titles recur far more than other names do, so each belongs to whoever gave it.
        scope = record.id if kind in ("track", "album") else record.source
        id = self.mention(f"{scope}#{kind}/{name_key(name)}", name, f"names in {record.source}")
        self.relate(record.id, predicate, id)
        return True

    def complete(self) -> None:
        """Gives the end of every edge a record, and every record a name and a kind."""
        for edge in self.edges:
            for id in (edge.subject, edge.object):
                if id not in self.records:
                    self.records[id] = self.mentioned[id]
        self.edges = [self._by_its_ends(edge) for edge in self.edges]
        for edge in self.edges:
            if known := RELATIONS.get(edge.relation):
                for id, kind in ((edge.subject, known.subject), (edge.object, known.object)):
                    self.records[id].kind = narrower(self.records[id].kind, kind)
        for id, record in self.records.items():
            record.name = record.name or self.mentioned.get(id, record).name or id
            record.kind = record.kind or "other"

    def _by_its_ends(self, edge: Edge) -> Edge:
        """ "Part of", "released on" and "member of" mean what their object's kind makes them."""
        kind = self.records[edge.object].kind
        if edge.relation in ("part_of", "released_on", "member_of") and kind == "album":
            return edge._replace(relation="track_of")
        if edge.relation == "part_of" and kind in ARTISTS:
            return edge._replace(relation="member_of")
        return edge


def narrower(kind: str | None, other: str | None) -> str | None:
    return other if kind is None or (kind == "artist" and other in ARTISTS) else kind


def short_id(id: str) -> str:
    """A MusicBrainz address and a bare MBID are the same id."""
    return found[1] if (found := _MUSICBRAINZ.fullmatch(id)) else id
