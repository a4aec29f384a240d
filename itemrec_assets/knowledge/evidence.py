"""Whether two records of one name can be one artist.

A description's opening is read for a year and a nationality. That is evidence only: nothing taken
from prose enters the graph as a fact.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from itemrec_assets.knowledge.dates import year_of
from itemrec_assets.knowledge.statements import Record

GROUP_SLACK = 3
"""Sources differ by a few years on when a band began: some count from an earlier name."""

_NATIONS = """US American; GB British English Scottish Welsh; CA Canadian; AU Australian; IE Irish;
    NZ Zealand; JM Jamaican; FR French; DE German; SE Swedish; NO Norwegian; DK Danish; FI Finnish;
    IS Icelandic; NL Dutch; BE Belgian; CH Swiss; AT Austrian; IT Italian; ES Spanish; GR Greek;
    PT Portuguese; PL Polish; CZ Czech; HU Hungarian; RO Romanian; RU Russian; UA Ukrainian;
    TR Turkish; IL Israeli; IN Indian; JP Japanese; KR Korean; CN Chinese; TW Taiwanese;
    BR Brazilian; MX Mexican; AR Argentine; CO Colombian; CL Chilean; CU Cuban; NG Nigerian"""
COUNTRY = {word: nation.split()[0] for nation in _NATIONS.split(";") for word in nation.split()[1:]}

_YEAR = r"\b(1\d{3}|20\d\d)\b"
_FORMED = re.compile(rf"\b(?:formed|founded|established)\b(?:(?!\. [A-Z]).)*?{_YEAR}", re.I)
_BORN = re.compile(rf"^[^()]{{0,80}}\([^()]*?{_YEAR}")
_INTRODUCED = re.compile(r"\b(?:is|was|are|were) an? ((?:[A-Z]\w+[- ](?:born |and )?)+)")
_OPENING = 400


class Profile(NamedTuple):
    kind: str | None
    began: int | None
    ended: int | None
    countries: frozenset[str]
    releases: Sequence[int]
    """The years of its albums and tracks."""

    @classmethod
    def of(cls, record: Record, releases: Sequence[int]) -> Profile:
        opening = (record.description or "")[:_OPENING]
        kind, began = record.kind, year_of(record.began)
        if began is None and (told := (_FORMED if kind == "group" else _BORN).search(opening)):
            began = int(told[1])
            kind = "person" if kind == "artist" and "born" in told[0] else kind
        if record.country and len(record.country) == 2:
            countries = {record.country.upper().replace("UK", "GB")}
        else:
            introduced = _INTRODUCED.search(opening)
            words = re.findall(r"\w+", introduced[1]) if introduced else []
            countries = {COUNTRY[word] for word in words if word in COUNTRY}
        return cls(kind, began, year_of(record.ended), frozenset(countries), releases)


def agree(one: Profile, other: Profile) -> bool:
    """More than the lack of a contradiction: both know when it began, and say the same."""
    if one.began is None or other.began is None:
        return False
    return abs(one.began - other.began) <= (GROUP_SLACK if "group" in (one.kind, other.kind) else 1)


def disagreement(one: Profile, other: Profile) -> str | None:
    """Why they cannot be the same, if they cannot."""
    if one.kind != other.kind and "artist" not in (one.kind, other.kind):
        return f"one is a {one.kind} and the other a {other.kind}"
    if one.began and other.began and not agree(one, other):
        return f"one began in {one.began} and the other in {other.began}"
    if one.kind == other.kind == "person" and len({one.ended, other.ended} - {None}) > 1:
        return f"one died in {one.ended} and the other in {other.ended}"
    if agree(one, other):
        return None  # people move, so the same dates outweigh different countries
    if one.countries and other.countries and not one.countries & other.countries:
        return f"one is from {min(one.countries)} and the other from {min(other.countries)}"
    return _out_of_time(one, other.releases) or _out_of_time(other, one.releases)


def _out_of_time(artist: Profile, releases: Sequence[int]) -> str | None:
    """Music outlives its makers, so only releases that come too early tell."""
    if artist.began and releases and max(releases) < artist.began - GROUP_SLACK:
        return f"one began in {artist.began}, after the other's last release in {max(releases)}"
    return None
