"""Invented names. Every artist's name holds a coined word, to keep clear of real artists."""

from itertools import product
from string import Formatter

import numpy as np
import polars as pl


def _words(text: str) -> list[str]:
    return [" ".join(word.split()) for word in text.split(",")]


def _coined(*parts: str) -> list[str]:
    return ["".join(pieces) for pieces in product(*map(_words, parts))]


_STEMS = """Alder, Brack, Cald, Dun, Ember, Fenn, Gald, Hest, Isk, Jarn, Kest, Lorn, Marl, Nesk,
    Orm, Pell, Quill, Rusk, Sorr, Tarn, Ulv, Vell, Wren, Yarr, Zand, Brim, Corv, Dray, Esk, Thess"""
WORDS = {
    "given": _words("""Ada, Amara, Anouk, Aurelio, Basil, Beatriz, Björn, Calla, Cosmo, Dalia,
        Désirée, Edda, Elio, Émile, Farah, Femi, Greta, Hana, Idris, Ilse, Inés, Ivo, Jun, Juno,
        Kaia, Kofi, Lale, Leif, Lucian, Mabel, Mateo, Mirela, Nadia, Nilo, Noor, Odile, Oren, Otto,
        Paloma, Priya, Rafi, Rune, Sana, Selma, Søren, Tamsin, Teo, Uma, Vera, Wim, Yara, Zoë"""),
    "surname": _coined(
        _STEMS, "a, e, i, o, ave, eli, ora, ume", "dane, lund, mont, nec, quist, reau, sko, vik"
    ),
    "place": _coined(_STEMS, "a, en, i, o", "brook, fell, haven, holm, mere, moor, stead, wick"),
    "word": _coined(
        "Au, Bre, Ci, Dro, E, Fy, Glo, Ha, I, Ko, Lu, My, No, O, Pra, Sy, Tu, Vo, Xa, Ze",
        "bel, dra, fin, lum, mar, nev, quo, ril, sov, thal, vex, zim",
        "dy, ka, lis, mé, nox, ra, sha, tone, va, wen",
    ),
    "adjective": _words("""Amber, Ancient, Bitter, Blue, Borrowed, Bright, Broken, Careless,
        Copper, Crooked, Distant, Drowsy, Early, Electric, Empty, Endless, Faded, Gentle, Glass,
        Golden, Hidden, Hollow, Honest, Idle, Last, Little, Lonely, Lucky, Marble, Midnight, Narrow,
        Neon, Northern, Open, Pale, Paper, Patient, Quiet, Restless, Rusted, Scarlet, Secret,
        Silver, Slow, Soft, Southern, Sudden, Sunken, Tender, Velvet, Wandering, Wild, Wooden"""),
    "noun": _words("""Afternoon, Anchor, Atlas, Avenue, Balcony, Bloom, Bonfire, Canyon, Carousel,
        Cathedral, Cinema, Coast, Compass, Current, Daylight, Echo, Engine, Ferry, Fever, Garden,
        Harbour, Harvest, Highway, Honey, Horizon, Hotel, Island, Lantern, Letter, Lighthouse,
        Lullaby, Machine, Meadow, Mirror, Monsoon, Moon, Morning, Orbit, Orchard, Parade, Radio,
        Rain, River, Season, Signal, Snow, Static, Station, Summer, Thunder, Tide, Valley, Weather,
        Window, Winter"""),
    "things": _words("""Antlers, Arrows, Bells, Bicycles, Bridges, Candles, Cartographers, Comets,
        Cranes, Daughters, Dreamers, Embers, Ferns, Fireflies, Foxes, Ghosts, Herons, Kites,
        Lanterns, Magpies, Maps, Moths, Neighbours, Otters, Pilots, Pines, Postcards, Rooftops,
        Sailors, Satellites, Shadows, Sparrows, Strangers, Streetlights, Swimmers, Tigers, Trains,
        Violets, Waves, Wires"""),
    "doing": _words("""Burning, Calling, Chasing, Counting, Crossing, Drawing, Finding, Following,
        Forgetting, Holding, Keeping, Leaving, Losing, Mending, Missing, Naming, Painting, Racing,
        Waking, Watching"""),
    "plea": _words("""Call Me, Carry Me, Dance, Don't Wait, Find Me, Hold On, I'll Be There,
        Let's Hide, Meet Me, Sing, Sleep, Stay, Wait for Me, Wake Up, Walk with Me, We Met"""),
    "where": _words("""After Dark, After the Rain, at Dawn, at the Station, Before the Thaw, by the
        Water, in April, in October, in Slow Motion, in the Garden, in the Half-Light, on a Sunday,
        on the Ferry, on the Roof, Past Midnight, Till Morning, Under the Bridge, by Moonlight"""),
    "band": _words("Assembly, Choir, Club, Collective, Ensemble, Quartet, Society, Trio, Union"),
}

ARTISTS = (
    "{given} {surname}", "{given} {surname}", "{given} {surname}", "{given} {surname}", "{word}",
    "The {place} {things}", "The {place} {things}", "{place} {band}", "{adjective} {word}",
    "{word} {noun}", "{things} of {place}", "{given} O'{surname}", "{word} {things}",
)  # fmt: skip
ALBUMS = (
    "{adjective} {noun}", "{adjective} {things}", "The {adjective} {noun}", "{noun} Songs",
    "{things} {where}", "{place} {noun}", "{doing} {things}", "Letters from {place}",
    "{adjective} {things} of {place}",
)  # fmt: skip
TITLES = (
    "{adjective} {noun}", "{adjective} {noun}", "{adjective} {things}", "{noun}", "{things}",
    "{doing} the {noun}", "{doing} {adjective} {things}", "{plea} {where}", "{word}",
    "{noun} of {things}", "The {adjective} {noun}", "{place} {noun}", "Goodnight, {given}",
    "{given}'s {noun}", "{things} & {things}", "Who Is {doing} the {things}?", "{word} {noun}",
)  # fmt: skip
COMPILATIONS = ("Sounds of {place}", "{word} Selects: {adjective} {things}", "A Night in {place}")
SHOWS = ("The {place} Hour", "{things} with {given} {surname}", "Notes from {place}")
EPISODES = ("On {things}", "The {adjective} {noun}", "A Talk with {given} {surname}")


def invent(rng: np.random.Generator, patterns: tuple[str, ...], count: int) -> pl.Series:
    """Names after the patterns, whose fields are keys of WORDS. Two may be the same."""
    shares = rng.multinomial(count, np.full(len(patterns), 1 / len(patterns)))
    names = pl.concat([_fill(rng, *job) for job in zip(patterns, shares.tolist(), strict=True)])
    return names.gather(rng.permutation(count))


def invent_unique(rng: np.random.Generator, patterns: tuple[str, ...], count: int) -> pl.Series:
    names = pl.Series(dtype=pl.String)
    while len(names) < count:
        before = len(names)
        names = pl.concat([names, invent(rng, patterns, count)]).unique(maintain_order=True)
        if len(names) == before > 1000:
            raise ValueError(f"The patterns make fewer than {count:,} names")
    return names.head(count)


def _fill(rng: np.random.Generator, pattern: str, count: int) -> pl.Series:
    names = pl.repeat("", count, eager=True)
    for text, field, _, _ in Formatter().parse(pattern):
        names += text
        if field:
            names += pl.Series(WORDS[field]).gather(rng.integers(len(WORDS[field]), size=count))
    return names
