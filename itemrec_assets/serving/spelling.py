"""When two names are the same name, and two titles the same song."""

import re
import unicodedata

ACCENTS = re.compile("[\u0300-\u036f'’]")
PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~\u00a1\u00bf\u2010-\u2027\u3001\u3002\u300c-\u3011\s]+")
SUFFIX = re.compile(
    r"\s*[(\[（]([^()\[\]（）]*)[)\]）]|\s+[-\u2013\u2014]\s+((?:(?!\s-\s)[^(\[])*)"
)
FEATURING = re.compile(r"\s+(feat\.?|ft\.|featuring)\s.*", re.IGNORECASE)
VERSION_WORDS = re.compile(
    r"\b(re-?master\w*|(re)?mix(ed)?|rmx|versi[oó]ne?|versão|edit|live|ao vivo|en vivo|en directo"
    r"|mono|stereo|acoustic|acústic[oa]|unplugged|instrumental|demo|bonus|deluxe|edition|single"
    r"|explicit|clean|original|extended|(re-?)?recorded|recording|take \d+|feat|ft|featuring)\b"
    r"|^(with|from) ",
    re.IGNORECASE,
)


def normalise(name: str) -> str:
    """Without case, accents or punctuation, unless punctuation is all that there is ("!!!")."""
    plain = ACCENTS.sub("", unicodedata.normalize("NFKD", name).casefold())
    return PUNCTUATION.sub(" ", plain.replace("&", " and ")).strip() or name.strip()


def song_name(title: str) -> str:
    """The same for "Song" and "Song (2011 Remaster)", but not for "Song (Part 2)"."""

    def unless_version(suffix: re.Match[str]) -> str:
        return "" if VERSION_WORDS.search(suffix[1] or suffix[2] or "") else suffix[0]

    return normalise(FEATURING.sub("", SUFFIX.sub(unless_version, title)) or title)
