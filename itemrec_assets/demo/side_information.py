"""Tags and audio descriptors for the invented catalogue: partial and noisy, as real ones are."""

import numpy as np
import polars as pl

from itemrec_assets.demo.genres import GENRES

TAGGED_SHARE = 0.6
WRONG_TAG_SHARE = 0.08
ANALYSED_SHARE = 0.75
IDLE_TAGS = ("favourites", "seen live", "road trip", "late night", "summer", "to check out")


def make_tags(catalogue: pl.DataFrame, *, seed: int = 0) -> pl.DataFrame:
    """One row a (track_id, tag): genres, sub-genres, moods, decades, and some that mean nothing."""
    rng = np.random.default_rng([seed, 1])
    tagged = catalogue.filter(rng.random(len(catalogue)) < TAGGED_SHARE)
    rows = np.arange(len(tagged))
    energy = pl.col("energy")
    kinds = (
        (0.8, pl.col("genre")),
        (0.6, pl.col("sub_genre")),
        (
            0.5,
            pl.when(energy < 0.3).then(pl.lit("calm")).when(energy > 0.75).then(pl.lit("lively")),
        ),
        (0.2, pl.format("{}s", pl.col("release_date").dt.year() // 10 * 10)),
        (0.15, pl.lit(pl.Series(IDLE_TAGS).gather(rng.integers(len(IDLE_TAGS), size=len(rows))))),
    )
    tags = []
    for share, tag in kinds:
        source = np.where(rng.random(len(rows)) < WRONG_TAG_SHARE, rng.permutation(rows), rows)
        given = tagged.select("track_id", tag=tag.gather(source))
        tags.append(given.filter(rng.random(len(rows)) < share))
    return pl.concat(tags).drop_nulls().sort("track_id", "tag")


def make_audio_features(catalogue: pl.DataFrame, *, seed: int = 0) -> pl.DataFrame:
    """One row an analysed track: track_id and eight descriptors, each on its usual scale."""
    rng = np.random.default_rng([seed, 2])
    groups = [
        catalogue[column].rank("dense").to_numpy() - 1
        for column in ("genre", "sub_genre", "main_artist")
    ]

    def varied(centre: np.ndarray | float, spread: float) -> np.ndarray:
        """The genre, the sub-genre, the artist and the track itself each move a descriptor."""
        shared = sum(rng.normal(0, 0.45, group.max() + 1)[group] for group in groups)
        return centre + spread * (shared + rng.normal(0, 0.65, len(catalogue)))

    def typical(values: list[float]) -> np.ndarray:
        by_genre = dict(zip([genre.name for genre in GENRES], values, strict=True))
        return catalogue["genre"].replace_strict(by_genre, return_dtype=pl.Float64).to_numpy()

    energy = catalogue["energy"].to_numpy()
    acoustic = typical([genre.acoustic for genre in GENRES])
    descriptors = {
        "tempo": varied(typical([genre.tempo for genre in GENRES]), 16).clip(40, 220),
        "loudness": varied(-22 + 17 * energy, 2.5).clip(-60, 0),
        "brightness": varied(1200 + 1800 * energy, 400).clip(200, 8000),
        "energy": varied(energy, 0.1).clip(0, 1),
        "acousticness": varied(acoustic, 0.14).clip(0, 1),
        "danceability": varied(0.5 + 0.25 * (energy - acoustic), 0.15).clip(0, 1),
        "valence": varied(0.35 + 0.25 * energy, 0.2).clip(0, 1),
        "speechiness": varied(0.1 + 0.75 * catalogue["podcast"].to_numpy(), 0.05).clip(0, 1),
    }
    rounded = {name: values.round(3) for name, values in descriptors.items()}
    features = catalogue.select("track_id").with_columns(**rounded)
    return features.filter(rng.random(len(catalogue)) < ANALYSED_SHARE).sort("track_id")
