"""Which tracks are on one album, when all that the catalogue gives may be its title."""

import polars as pl

from itemrec_assets.interactions.training import Training

FEWEST_ARTISTS = 3  # on a compilation
MOST_TRACKS = 3  # by one artist on a compilation
STOCK_TITLE = (
    r"(?i)^\W*(the )?(greatest hits|(very )?best of|hits|live|unplugged|singles?|demos?|ep|gold"
    r"|collection|anthology|essential|remixes|untitled|unknown( album)?|non-album tracks)\W*$"
)


def album_keys(training: Training) -> pl.Series:
    """A text for each track's album; null if it has none.

    Artists who use the same title have an album each. A title is one compilation where several
    artists have a few played tracks each under it, unless it is a stock title.
    """
    tracks = training.tracks.select(
        "album", artist=pl.col("creators").list.first().fill_null(""), played=training.played
    )
    guest = pl.col("played").sum().over("album", "artist") <= MOST_TRACKS
    tracks = tracks.with_columns(guest=guest)
    guests = pl.col("artist").filter(pl.col("guest") & pl.col("played")).n_unique().over("album")
    mostly_guests = 2 * (pl.col("guest") & pl.col("played")).sum() > pl.col("played").sum()
    compiled = (
        pl.col("guest")
        & (guests >= FEWEST_ARTISTS)
        & mostly_guests.over("album")
        & ~pl.col("album").str.contains(STOCK_TITLE)
    )
    owner = pl.when(compiled).then(pl.lit("")).otherwise("artist")
    return tracks.select(pl.concat_str("album", owner, separator="\x1f")).to_series()
