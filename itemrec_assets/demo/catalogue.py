"""An invented catalogue, with the truth about each track that a model should recover.

Genres hold sub-genres, which hold circles of artists who share fans and guest on each other's
tracks. Rows come in that order, then by artist, album and track number, with podcasts last.
"""

import numpy as np
import polars as pl

from itemrec_assets.demo import names
from itemrec_assets.demo.clock import START, days_in
from itemrec_assets.demo.genres import MUSIC, SPOKEN, Genre
from itemrec_assets.demo.runs import Runs

PUBLIC_COLUMNS = ("track_id", "title", "artist", "album", "duration_ms", "release_date", "podcast")
MIN_TRACKS = 20
PODCAST_SHARE = 0.02
NEW_RELEASE_SHARE = 0.09
UNHEARD_SHARE = 0.03
REMASTER_YEAR = 2011


def make_catalogue(tracks: int, *, months: int = 5, seed: int = 0) -> pl.DataFrame:
    """One row a track: PUBLIC_COLUMNS, then what a real catalogue would not tell.

    `genre`, `sub_genre`, `circle`   where it belongs; a circle is a number
    `main_artist`, `guest`           the two names in the credit; most have no guest
    `discography`                    numbers one artist's albums; a compilation sits in one of them
    `track_number`, `compilation`    its place on its album, from 1, and that album's kind
    `original_id`                    the track that it is a version of, or null
    `energy`                         from calm (0) to frantic (1); sessions keep to a level
    `appeal`                         a whole-number weight for being picked; 0 is never played
    """
    rng = np.random.default_rng([seed, 0])
    days = days_in(months)
    episodes = max(2, round(tracks * PODCAST_SHARE))
    music = _add_versions(rng, _music(rng, tracks - episodes, days))
    catalogue = pl.concat([music, _podcasts(rng, episodes, days, music)], how="diagonal_relaxed")
    # Shuffled, so that nothing can be learned from an id or from a tie broken by one.
    ids = numbered("t", rng.permutation(tracks), tracks)
    return catalogue.with_columns(
        track_id=ids,
        original_id=ids.gather(catalogue["original_id"]),
        artist=pl.concat_str("main_artist", "guest", separator=" feat. ", ignore_nulls=True),
        podcast=pl.col("genre") == SPOKEN.name,
    ).select(*PUBLIC_COLUMNS, pl.exclude(PUBLIC_COLUMNS))


def numbered(prefix: str, numbers: np.ndarray, count: int) -> pl.Series:
    """Ids of one width for `count` things numbered from 0."""
    return prefix + pl.Series(numbers + 1).cast(pl.String).str.zfill(len(str(count)))


def _music(rng: np.random.Generator, tracks: int, days: int) -> pl.DataFrame:
    single = rng.random(tracks) < 0.4
    sizes = rng.integers(np.where(single, 1, 6), np.where(single, 4, 13))
    albums = Runs.covering(tracks, sizes)
    artists = Runs.covering(len(albums.sizes), rng.geometric(0.5, len(albums.sizes)))
    circles = Runs.covering(len(artists.sizes), rng.integers(3, 9, len(artists.sizes)))
    artist = artists.owner[albums.owner]
    circle = circles.owner[artist]
    genre, sub_genre = (labels[circle] for labels in _styles(rng, len(circles.sizes)))
    compilation = ((albums.sizes >= 8) & (rng.random(len(albums.sizes)) < 0.05))[albums.owner]
    released = _release_days(rng, artists, days)[albums.owner]
    return pl.DataFrame(
        {
            "title": names.invent(rng, names.TITLES, tracks),
            "album": _album_names(rng, compilation[albums.first]).gather(albums.owner),
            "release_date": START + released,
            **_style_columns(rng, MUSIC, genre, sub_genre, artist),
            "circle": circle,
            **_credits(rng, artist, circles, compilation),
            "discography": artist,
            "track_number": albums.position() + 1,
            "compilation": compilation,
            "appeal": _appeal(rng, artists, albums, released),
        }
    )


def _styles(rng: np.random.Generator, circles: int) -> tuple[np.ndarray, np.ndarray]:
    """Each circle's genre and sub-genre, in order. Even a few circles spread over the genres."""
    shares = np.outer([genre.share for genre in MUSIC], [4, 3, 2, 1.5])
    points = (np.arange(circles) + rng.random(circles)) / circles
    return np.divmod(np.searchsorted(np.cumsum(shares) / shares.sum(), points), shares.shape[1])


def _style_columns(
    rng: np.random.Generator,
    genres: tuple[Genre, ...],
    genre: np.ndarray,
    sub_genre: np.ndarray,
    artist: np.ndarray,
) -> dict[str, pl.Series | np.ndarray]:
    minutes = np.array([g.minutes for g in genres])[genre] * rng.lognormal(0, 0.22, len(genre))
    energy = np.array([g.energy for g in genres])[genre] + rng.normal(0, 0.12, len(genre))
    energy += rng.normal(0, 0.08, artist[-1] + 1)[artist]
    sub_genres = pl.Series([name for g in genres for name in g.sub_genres])
    return {
        "duration_ms": (minutes * 60_000).astype(np.int64),
        "genre": pl.Series([g.name for g in genres]).gather(genre),
        "sub_genre": sub_genres.gather(genre * len(SPOKEN.sub_genres) + sub_genre),
        "energy": energy.clip(0.01, 0.99),
    }


def _album_names(rng: np.random.Generator, compilation: np.ndarray) -> pl.Series:
    albums = names.invent_unique(rng, names.ALBUMS, len(compilation))
    rows = np.flatnonzero(compilation)
    return albums.scatter(rows, names.invent_unique(rng, names.COMPILATIONS, len(rows)))


def _credits(
    rng: np.random.Generator, artist: np.ndarray, circles: Runs, compilation: np.ndarray
) -> dict[str, pl.Series]:
    """Guests, and the artists on a compilation, come from the circle."""
    circle = circles.owner[artist]
    peer, guest = circles.first[circle] + rng.integers(circles.sizes[circle], size=(2, len(circle)))
    main = np.where(compilation, peer, artist)
    alone = (guest == main) | (rng.random(len(main)) > 0.07)
    artists = names.invent_unique(rng, names.ARTISTS, len(circles.owner))
    return {
        "main_artist": artists.gather(main),
        "guest": artists.gather(guest).set(pl.Series(alone), None),
    }


def _release_days(rng: np.random.Generator, artists: Runs, days: int) -> np.ndarray:
    """Each album's day, counted from the log's start. An artist's albums are years apart."""
    count = len(artists.sizes)
    new = rng.random(count) < 2 * NEW_RELEASE_SHARE  # the latest of two albums, on average
    new[0] = False  # something must be playable on the first day
    age = 1 + rng.exponential(7 * 365, count).astype(np.int64) % (40 * 365)
    latest = np.where(new, rng.integers(days, size=count), -age)
    gaps = rng.integers(days + 200, days + 1200, len(artists.owner))
    return (latest - artists.total(gaps))[artists.owner] + artists.before(gaps) + gaps


def _appeal(
    rng: np.random.Generator, artists: Runs, albums: Runs, released: np.ndarray
) -> np.ndarray:
    """Long-tailed three times over: stars, their best albums, and those albums' hits."""
    fame = rng.lognormal(0, 0.85, len(artists.sizes)) * artists.sizes**0.3
    album = fame[artists.owner] * rng.lognormal(0, 0.4, len(albums.sizes))
    album[1:] *= rng.random(len(album) - 1) > UNHEARD_SHARE
    track = album[albums.owner] * rng.lognormal(0, 0.8, len(released))
    return np.ceil(100 * track * np.where(released >= 0, 2, 1)).astype(np.int64)


def _add_versions(rng: np.random.Generator, music: pl.DataFrame) -> pl.DataFrame:
    """Turns a few tracks into a new version of a song from one of the artist's earlier albums."""
    artists = Runs.of(music["discography"].to_numpy())
    earlier = artists.position() - (music["track_number"].to_numpy() - 1)
    own = ~music["compilation"].to_numpy()
    rows = np.flatnonzero(own & (earlier > 0) & (rng.random(len(music)) < 0.05))
    picks = artists.first[artists.owner[rows]] + rng.integers(earlier[rows])
    originals, once = np.unique(picks, return_index=True)
    usable = own[originals] & ~np.isin(originals, rows)
    rows, originals = rows[once][usable], originals[usable]

    year = music["release_date"].dt.year().to_numpy()
    remaster = (year[originals] < REMASTER_YEAR) & (year[rows] >= REMASTER_YEAR)
    suffixes = pl.Series([f" ({REMASTER_YEAR} Remaster)", " (Live)", " (Acoustic)"])
    suffix = suffixes.gather(np.where(remaster, 0, rng.choice([1, 1, 2], len(rows))))
    copied = {
        column: music[column].scatter(rows, music[column].gather(originals))
        for column in ("duration_ms", "energy")
    }
    return music.with_columns(
        **copied,
        title=music["title"].scatter(rows, music["title"].gather(originals) + suffix),
        original_id=pl.repeat(None, len(music), dtype=pl.Int64, eager=True).scatter(
            rows, originals
        ),
    )


def _podcasts(
    rng: np.random.Generator, episodes: int, days: int, music: pl.DataFrame
) -> pl.DataFrame:
    """Weekly shows, each under way before the log starts. A show is its own artist and album."""
    shows = Runs.covering(episodes, rng.integers(12, 30, episodes))
    show, number, count = shows.owner, shows.position(), len(shows.sizes)
    premiere = -1 - rng.integers(7 * shows.sizes) - np.maximum(0, 7 * shows.sizes - days)
    topic = np.sort(rng.integers(len(SPOKEN.sub_genres), size=count))[show]
    name = names.invent_unique(rng, names.SHOWS, count).gather(show)
    label = "Episode " + pl.Series(number + 1).cast(pl.String) + ": "
    return pl.DataFrame(
        {
            "title": label + names.invent(rng, names.EPISODES, episodes),
            "album": name,
            "release_date": START + premiere[show] + 7 * number,
            **_style_columns(rng, (SPOKEN,), np.zeros_like(show), topic, show),
            "circle": music["circle"][-1] + 1 + show,
            "main_artist": name,
            "discography": music["discography"][-1] + 1 + show,
            "track_number": number + 1,
            "compilation": False,
            "appeal": np.ceil(100 * rng.lognormal(0, 1, count)).astype(np.int64)[show],
        }
    )
