"""Sorts the records that share a name into the things that they stand for."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations, product

from itemrec_assets.knowledge.evidence import Profile, agree, disagreement
from itemrec_assets.knowledge.statements import Record

type Thing = list[Record]
"""Records that are known to be about one thing."""


def same_by_id(records: Mapping[str, Record], pairs: Iterable[tuple[str, str]]) -> list[Thing]:
    """Joins the records that a chain of equal ids connects."""
    parents: dict[str, str] = {}

    def root(id: str) -> str:
        while id in parents:
            id = parents[id]
        return id

    for pair in pairs:
        if len(roots := sorted({*map(root, pair)})) == 2:
            parents[roots[1]] = roots[0]
    things: dict[str, Thing] = {}
    for id, record in records.items():
        things.setdefault(root(id), []).append(record)
    return list(things.values())


class Namesakes:
    def __init__(self, things: Sequence[Thing], releases: Mapping[str, Sequence[int]]) -> None:
        self._things = list(things)
        self._profiles = {
            record.id: Profile.of(record, releases.get(record.id, ()))
            for thing in things
            for record in thing
        }

    def merged(self) -> list[Thing]:
        """Two things become one where each is the other's only fit within its files."""
        while pair := next(filter(self._mutual, combinations(self._things, 2)), None):
            self._things = [thing for thing in self._things if thing not in pair]
            self._things.append(pair[0] + pair[1])
        return self._things

    def conflict(self, one: Thing, other: Thing) -> str | None:
        reasons = (disagreement(*pair) for pair in self._pairs(one, other))
        return next(filter(None, reasons), None)

    def conflict_with(self, thing: Thing, profile: Profile) -> str | None:
        reasons = (disagreement(self._profiles[record.id], profile) for record in thing)
        return next(filter(None, reasons), None)

    def _mutual(self, pair: tuple[Thing, Thing]) -> bool:
        return self._only_fit(*pair) and self._only_fit(*reversed(pair))

    def _only_fit(self, thing: Thing, other: Thing) -> bool:
        if sources(thing) & sources(other) or self.conflict(thing, other):
            return False
        rivals = [each for each in self._things if sources(each) & sources(other)]
        fitting = [each for each in rivals if not self.conflict(thing, each)]
        agreeing = [each for each in fitting if any(agree(*p) for p in self._pairs(thing, each))]
        return (agreeing or fitting) == [other]

    def _pairs(self, one: Thing, other: Thing) -> Iterable[tuple[Profile, Profile]]:
        return ((self._profiles[a.id], self._profiles[b.id]) for a, b in product(one, other))


def sources(thing: Thing) -> set[str]:
    return {record.source for record in thing}
