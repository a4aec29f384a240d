"""The graph's kinds, attributes and relations, and what other vocabularies call them.

A term is matched by its last part, without case or punctuation, so that DBpedia, schema.org, the
Music Ontology, Wikidata and a table's header all fit.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from itemrec_assets.project.names import fold

ARTISTS = ("group", "person", "character", "artist")
"""`artist` is one that may be any of the others."""


def _spellings(**terms: str) -> dict[str, str]:
    return {spelling: term for term, more in terms.items() for spelling in (term, *more.split())}


KINDS = _spellings(
    group="band musicgroup orchestra choir duo ensemble q215380 q5741069",
    person="human people soloartist solomusicartist musician singer q5",
    character="",
    artist="musicartist musicalartist performer songwriter producer composer writer",
    track="song single recording musicrecording q7366 q134556 q105543609",
    album="musicalbum release releasegroup record ep q482994",
    label="recordlabel q18127",
    genre="musicgenre style q188451",
    place="area city town country settlement populatedplace location region state q515 q6256",
    award="prize q618779",
)

ATTRIBUTES = _spellings(
    name="title preflabel",
    kind="type entitytype class category p31",
    description="abstract comment summary bio biography disambiguation",
    began="begin begindate start startdate date year born birthdate birthyear dateofbirth formed "
    "founded foundingdate activeyearsstartyear released releasedate datepublished p569 p571 p577",
    ended="end enddate died deathdate deathyear dateofdeath disbanded dissolved dissolutiondate "
    "activeyearsendyear p570 p576",
    country="countrycode",
    same_as="sameas exactmatch trackid mbid musicbrainz musicbrainzid musicbrainzguid p434",
)
CAREER = ("activeyearsstartyear", "activeyearsendyear")
"""A group's beginning and end, but not a person's birth and death."""


class Relation(NamedTuple):
    subject: str
    object: str
    """The kinds that its two ends have, unless they say otherwise."""
    also: str
    inverse: str


RELATIONS = {
    "member_of": Relation(
        "person", "group", "memberofband ismemberof p463",
        "member members hasmember bandmember formerbandmember currentmembers pastmembers p527",
    ),
    "performed": Relation(
        "artist", "track", "made recorded",
        "artist byartist musicalartist musicalband performer performedby by maker p175",
    ),
    "wrote": Relation(
        "artist", "track", "composed writerof",
        "writer writtenby songwriter composer composedby lyricist author p86 p676",
    ),
    "produced": Relation("artist", "track", "producerof", "producer producedby p162"),
    "track_of": Relation(
        "track", "album", "album onalbum inalbum appearson", "track hastrack p658"
    ),
    "released_on": Relation("artist", "label", "label recordlabel onlabel signedto p264", ""),
    "has_genre": Relation("artist", "genre", "genre genres p136", ""),
    "comes_from": Relation(
        "artist", "place",
        "from origin hometown birthplace bornin formedin foundinglocation beginarea beginareaname "
        "p19 p740", "",
    ),
    "based_in": Relation("artist", "place", "area areaname place p27 p495", ""),
    "part_of": Relation("place", "place", "ispartof locatedin containedinplace p131 p361", ""),
    "won": Relation("artist", "award", "award awards wonaward awardreceived p166", "wonby winner"),
}  # fmt: skip


@lru_cache(1 << 12)
def term(text: str) -> str:
    """ "http://dbpedia.org/ontology/recordLabel" and "Record label" are both "recordlabel"."""
    return re.sub(r"[\W_]", "", fold(last_part(text)))


def last_part(iri: str) -> str:
    return re.split(r"[/#:]", iri.rstrip("/#"))[-1]


@lru_cache(1 << 12)
def relation(text: str) -> tuple[str, bool]:
    """The relation's name here, and whether `text` points the other way. Others keep their name."""
    for name, known in RELATIONS.items():
        if term(text) in (term(name), *known.also.split()):
            return name, False
        if term(text) in known.inverse.split():
            return name, True
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", last_part(text))
    return "_".join(re.findall(r"[^\W_]+", fold(spaced))), False
