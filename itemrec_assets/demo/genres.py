"""The genres of the invented catalogue."""

from typing import NamedTuple


class Genre(NamedTuple):
    name: str
    share: float
    """Of the artists, relative to the other genres."""
    minutes: float
    """A typical track's length."""
    energy: float
    """From calm (0) to frantic (1)."""
    acoustic: float
    """From all machines (0) to none (1)."""
    tempo: float
    """In beats a minute."""
    sub_genres: tuple[str, ...]


MUSIC = (
    Genre("pop", 16, 3.3, 0.65, 0.25, 116, ("synth-pop", "dream pop", "dance pop", "chamber pop")),
    Genre("rock", 15, 3.9, 0.72, 0.30, 128, ("indie rock", "garage rock", "shoegaze", "post-punk")),
    Genre("electronic", 13, 5.2, 0.75, 0.08, 126, ("house", "techno", "drum and bass", "trip hop")),
    Genre("hip hop", 11, 3.2, 0.62, 0.15, 94, ("boom bap", "trap", "jazz rap", "grime")),
    Genre("folk", 8, 3.7, 0.32, 0.85, 104, ("indie folk", "bluegrass", "americana", "celtic")),
    Genre("soul", 7, 3.9, 0.52, 0.45, 98, ("neo soul", "funk", "gospel", "disco")),
    Genre("jazz", 7, 5.5, 0.38, 0.78, 118, ("hard bop", "cool jazz", "fusion", "vocal jazz")),
    Genre("latin", 7, 3.6, 0.68, 0.48, 108, ("cumbia", "bossa nova", "salsa", "reggaeton")),
    Genre("metal", 6, 4.9, 0.90, 0.08, 142, ("doom", "thrash", "power metal", "post-metal")),
    Genre("classical", 5, 5.8, 0.18, 0.94, 92, ("baroque", "solo piano", "minimalism", "choral")),
    Genre("ambient", 5, 6.0, 0.14, 0.50, 78, ("drone", "new age", "dark ambient", "space music")),
)
SPOKEN = Genre("podcast", 0, 48, 0.30, 0.80, 100, ("history", "science", "comedy", "interviews"))
GENRES = (*MUSIC, SPOKEN)
