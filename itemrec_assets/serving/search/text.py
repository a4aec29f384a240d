"""Typed text as a query. It is built term by term and never parsed, so punctuation is text.

A document's text score is the share of the words that it matches, each weighted by its rarity and
by how well it matched, plus a bonus if the text is the document's whole name.
"""

import math
from collections.abc import Iterable
from enum import IntEnum

import tantivy
from tantivy import Occur, Query

from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.names import article_first, name_key, song_title, words
from itemrec_assets.serving.search import schema

MAX_CHARACTERS = 400
MAX_WORDS = 24
"""Further words count only towards the whole name."""

FIELD_QUALITY = {schema.NAMES: 1.0, schema.TAGS: 0.95, schema.ABOUT: 0.5}
PREFIX_QUALITY = 0.85
TYPO_QUALITY = 0.65
TAG_SHARE = 0.35
"""The least that a tag scores in a partial match of a description: enough to stand alone."""
WHOLE_BONUS = 0.5
CREDITED_BONUS = 1.2
"""Enough to put the version that was named above a more popular one."""
SHORTEST_WITH_TYPO = 4
SHORTEST_WITH_TWO_TYPOS = 8

STUB = 3
"""So few letters begin a great many words."""
BROAD = 20_000
MANY_TOKENS = 200

SCHEMA = schema.schema()
type Choice = tuple[Query, float]
"""A way to match, and its score."""


class Reading(IntEnum):
    """Each matches all that the one before does, and costs more."""

    LITERAL = 0
    """Every word as typed; the last may be unfinished."""
    TYPOS = 1
    """Every word, give or take a letter."""
    PARTIAL = 2
    """The more telling words."""


def term(field: str, value: str) -> Query:
    return Query.term_query(SCHEMA, field, value, "basic")


def any_token(tokens: Iterable[str]) -> Query:
    """A set query first marks every document of every token, which pays only for many tokens."""
    if len(tokens := list(tokens)) > MANY_TOKENS:
        return Query.term_set_query(SCHEMA, schema.TOKENS, tokens)
    return any_of(term(schema.TOKENS, token) for token in tokens)


def any_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def restricted(query: Query, filters: Iterable[Query]) -> Query:
    """Filters leave the score alone."""
    musts = [query, *(Query.const_score_query(each, 0.0) for each in filters)]
    return Query.boolean_query([(Occur.Must, each) for each in musts])


def _best(choices: Iterable[Choice]) -> Query:
    scored = [Query.const_score_query(query, score) for query, score in choices]
    if len(scored) > 1:
        return Query.disjunction_max_query(scored)
    return scored[0] if scored else Query.empty_query()


def _near(field: str, word: str, typos: int, prefix: bool = False) -> Query:
    return Query.fuzzy_term_query(SCHEMA, field, word, typos, True, prefix)


class Text:
    """What was typed, with the rarity of its words in one index."""

    def __init__(self, typed: str, searcher: tantivy.Searcher, finished: bool = False) -> None:
        """A `finished` text describes what a taste will order, and is not a name being typed.

        It ends in a whole word, unless the index knows no such word, and its tags matter most.
        """
        if len(typed) > MAX_CHARACTERS:
            raise ItemrecError(
                f"The text has {len(typed):,} characters, and a search takes {MAX_CHARACTERS} at "
                "most. Shorten it."
            )
        self._searcher, self._finished = searcher, finished
        self.typed = typed.encode(errors="replace").decode()
        every = words(self.typed)
        self.key = "".join(every)
        self._turned = list(_artist_first(every[:MAX_WORDS]))
        self.keys = {self.key, *self._turned}
        self.words = list(dict.fromkeys(every[:MAX_WORDS]))
        self._counts = {
            word: {field: searcher.doc_freq(field, word) for field in FIELD_QUALITY}
            for word in self.words
        }
        ended = not every or typed[-1].isspace() or (finished and self._knows(every[-1]))
        self.unfinished = None if ended else every[-1]
        rarity = {w: math.log(2 + searcher.num_docs / (5 + self._count(w))) for w in self.words}
        self._tags = [w for w in self.words if finished and self._counts[w][schema.TAGS]]
        self._shares = {word: value / sum(rarity.values()) for word, value in rarity.items()}

    @property
    def is_broad(self) -> bool:
        """Whether very many documents may match."""
        stubs = {word for word in self.words if word == self.unfinished and len(word) <= STUB}
        return all(word in stubs or self._count(word) > BROAD for word in self.words)

    def is_name(self, name: str, *artists: str) -> bool:
        """Whether the text is just this name, with or without its artist and its version."""
        titles = {name_key(t) for n in {name, article_first(name)} for t in (n, song_title(n))}
        if not any(artists):
            return bool({self.key, f"the{self.key}"} & titles)
        credited = {name_key(artist) + title for artist in artists for title in titles}
        return self.key in titles or not self.keys.isdisjoint(credited)

    def query(self, reading: Reading) -> Query:
        if not self.words:
            return Query.const_score_query(Query.all_query(), 1.0)
        matches = {word: self._word(word, reading) for word in self.words}
        if reading is Reading.PARTIAL:
            telling = self._telling()
            clauses = [(Occur.Must, any_of(matches[word] for word in telling))]
            clauses += [(Occur.Should, matches[w]) for w in self.words if w not in telling]
        else:
            clauses = [(Occur.Must, match) for match in matches.values()]
        artists = map(schema.artist_token, (self.typed, f"the {self.typed}"))
        if by_artist := self._present(schema.TOKENS, artists, WHOLE_BONUS):
            clauses.append((Occur.Should, _best(by_artist)))
        by_words = Query.boolean_query(clauses)
        # A whole name counts in full even where its words do not: "letitbe", or "title by artist".
        whole = self._whole_names(reading)
        return Query.disjunction_max_query([by_words, _best(whole)]) if whole else by_words

    def whole_name(self, reading: Reading) -> Query:
        return _best(self._whole_names(reading))

    def _whole_names(self, reading: Reading) -> list[Choice]:
        credited, whole = 1 + CREDITED_BONUS, 1 + WHOLE_BONUS
        choices = [
            *self._present(schema.TOKENS, [schema.id_token(self.typed)], credited),
            *self._present(schema.CREDITED, [self.key], credited),
            *self._present(schema.CREDITED, self._turned, whole + WHOLE_BONUS),
            *self._present(schema.WHOLE, [self.key, *self._turned], whole),
        ]
        if reading >= Reading.TYPOS and len(self.key) >= SHORTEST_WITH_TYPO:
            choices.append((_near(schema.CREDITED, self.key, 1), credited * TYPO_QUALITY))
            choices.append((_near(schema.WHOLE, self.key, 1), whole * TYPO_QUALITY))
        return choices

    def _present(self, field: str, values: Iterable[str], score: float) -> list[Choice]:
        """Without the terms that no document has, a query is often one that tantivy can skip in."""
        return [(term(field, v), score) for v in values if self._searcher.doc_freq(field, v)]

    def _knows(self, word: str) -> bool:
        return word in self._counts and self._count(word) > 0

    def _count(self, word: str) -> int:
        return sum(self._counts[word].values())

    def _telling(self) -> list[str]:
        """The rarest words, such that a document with none of them matches under half the text."""
        telling, share = list(self._tags), 0.0
        for word in sorted(self.words, key=self._count):
            telling.append(word)
            share += self._shares[word] if self._count(word) else self._shares[word] / 2
            if share > 0.5:
                break
        return list(dict.fromkeys(telling))

    def _word(self, word: str, reading: Reading) -> Query:
        counts = self._counts[word]
        choices = [(term(f, word), quality) for f, quality in FIELD_QUALITY.items() if counts[f]]
        typos = _typos(word, reading, known=bool(choices))
        for field in (schema.NAMES, schema.TAGS):
            quality = FIELD_QUALITY[field]
            if word == self.unfinished:
                choices.append((_near(field, word, 0, prefix=True), quality * PREFIX_QUALITY))
            # In a description, "back" is not a slip for the "Mack" of some title.
            if typos and not (self._finished and field == schema.NAMES and self._knows(word)):
                unfinished = word == self.unfinished and len(word) > SHORTEST_WITH_TYPO
                choices.append((_near(field, word, typos, unfinished), quality * TYPO_QUALITY))
        scored = [(query, quality * self._shares[word]) for query, quality in choices]
        if reading is Reading.PARTIAL and word in self._tags:
            scored.append((term(schema.TAGS, word), TAG_SHARE))
        return _best(scored)


def _typos(word: str, reading: Reading, known: bool) -> int:
    """How many letters may be wrong. A word that the index knows gets less benefit of the doubt."""
    if reading is Reading.LITERAL or len(word) < SHORTEST_WITH_TYPO - (not known):
        return 0
    two = reading is Reading.PARTIAL and not known and len(word) >= SHORTEST_WITH_TWO_TYPOS
    return 2 if two else 1


def _artist_first(typed: list[str]) -> Iterable[str]:
    """Each way to read the words as "title artist" or "title by artist", turned round."""
    for cut in range(1, len(typed)):
        yield "".join(typed[cut + (typed[cut] == "by") :] + typed[:cut])
