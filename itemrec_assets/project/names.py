"""When two spellings are one name. Search, linking and the rules all ask here."""

import re
import unicodedata

# Accents, and the vowel points of Hebrew and Arabic. Other scripts' marks change the letter.
_MARKS = (*range(0x300, 0x370), *range(0x591, 0x5BE), *range(0x64B, 0x653))
_INVISIBLE = (0xAD, *range(0x200B, 0x2010), 0xFE0F, 0xFEFF)
_PLAIN = str.maketrans(
    {
        **dict.fromkeys(map(chr, (*_MARKS, *_INVISIBLE))),
        **dict.fromkeys("'`’‘ʼ"),
        **dict(zip("øłđðħıŧ", "olddhit", strict=True)),
        **{"æ": "ae", "œ": "oe", "þ": "th", "&": " and "},
        **{chr(katakana): chr(katakana - 0x60) for katakana in range(0x30A1, 0x30F7)},
    }
)
_BANG_AS_LETTER = re.compile(r"(?<=[a-z])!(?=[a-z])")
_DOLLAR_AS_LETTER = re.compile(r"(?<=[a-z])\$|\$(?=[a-z])")

# Scripts that are written without spaces, or nearly so: each character counts as a word.
_UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff\u3400-\u9fff\uac00-\ud7af"
_INDIC = r"\u0900-\u0963\u0966-\u0dff"  # whose vowel signs `\w` leaves out
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]+|[{_INDIC}])+")
_SEPARATORS = frozenset('-‐–—/|·:,"“”')

_VERSION = (
    r"re-?master\w*|(?:re)?mix(?:ed)?|rmx|versi[oó]ne?|versão|edit|edition|live|ao vivo|en vivo|"
    r"en directo|mono|stereo|acoustic|acústic[oa]|unplugged|demo|instrumental|explicit|bonus|"
    r"deluxe|single|extended|(?:re-?)?recorded|take \d+|feat|ft|featuring"
)
_INSIDE = r"[^()\[\]（）]*"
_SUFFIX = re.compile(
    rf"\s*[(\[（](?:(?:with|from)\s|{_INSIDE}\b(?:{_VERSION})\b){_INSIDE}[)\]）]"
    rf"|\s[-–—]\s(?:\d{{4}} - )?(?:from\s|(?:(?!\s[-–—]\s).)*\b(?:{_VERSION})\b).*"
    r"|\s(?:feat\.?|ft\.|featuring)\s.*",
    re.IGNORECASE,
)
_LAST_BRACKET = re.compile(rf"[(\[（]{_INSIDE}[)\]）]$")
_LAST_YEAR = re.compile(r"\s(?:19|20)\d\d$")
_LAST_ARTICLE = re.compile(
    r"(.+?), (the|an?|l[ae]s?|l'|el|los|il|der|die|das)((?:\s*\(.*)?)", re.IGNORECASE
)


def fold(text: str) -> str:
    """Without case, accents, apostrophes or stylised letters: "Ke$ha" is "kesha"."""
    plain = unicodedata.normalize("NFKD", text.replace("\u00b4", "")).casefold().translate(_PLAIN)
    if "!" in plain or "$" in plain:
        plain = _DOLLAR_AS_LETTER.sub("s", _BANG_AS_LETTER.sub("i", plain))
    return unicodedata.normalize("NFC", plain)


def words(text: str) -> list[str]:
    """The folded words. Punctuation that stands alone, as "!!!" does, is a word too."""
    if text.isascii() and text.replace(" ", "").isalnum():  # as most names are
        return text.lower().split()
    chunks = fold(text).replace(" + ", " and ").split()
    found: list[str] = []
    for chunk in chunks:
        if chunk.isascii() and chunk.isalnum():
            found.append(chunk)
        elif not _SEPARATORS.issuperset(chunk):
            found += _WORD.findall(chunk) or [chunk]
    return found or chunks


def name_key(text: str) -> str:
    """Equal for the spellings of one name: "AC/DC", "ac-dc" and "ACDC"."""
    return "".join(words(text))


def song_title(title: str) -> str:
    """The title without what marks a version or a guest: "Song - 2011 Remaster" is "Song"."""
    return _SUFFIX.sub("", title).strip() or title


def article_first(name: str) -> str:
    """As it is said, if it is written for sorting: "Matrix, The (1999)" is "The Matrix (1999)"."""
    return found.expand(r"\2 \1\3") if (found := _LAST_ARTICLE.fullmatch(name)) else name


def shorter_titles(title: str) -> list[str]:
    """The title without its last year, or without each last bracket in turn: "Heat (1995)"."""
    if year := _LAST_YEAR.search(title):
        return [title[: year.start()]]
    shorter = []
    while (last := _LAST_BRACKET.search(title)) and (title := title[: last.start()].rstrip()):
        shorter.append(title)
    return shorter
