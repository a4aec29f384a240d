"""The paper's side information, as named groups of features that can be switched off one by one.

To add a group, write a function from a `Training` to `Features` and list it in `GROUPS`.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from itemrec_assets.features.albums import album_keys
from itemrec_assets.features.audio.encoder import SOURCES
from itemrec_assets.features.encoding import (
    Features,
    identities,
    knots,
    labels,
    measurements,
    memory_to_measure,
    standardised,
)
from itemrec_assets.interactions.training import Training
from itemrec_assets.project.tables import FEATURE_PREFIX

SECONDS_A_YEAR = 365.25 * 86400


class Group(NamedTuple):
    encode: Callable[[Training], Features]
    weight: float
    """Scales its values, and so how much of a track's vector the group can come to explain."""
    identifies: bool = False
    """Tracks that share such a feature are alike even before anyone has played them."""


def creator(training: Training) -> Features:
    return identities(training.tracks["creators"])


def album(training: Training) -> Features:
    return identities(album_keys(training).to_frame().select(pl.concat_list(pl.all())).to_series())


def length(training: Training) -> Features:
    """Two knots for each doubling, from half a minute to about an hour."""
    minutes = training.tracks["duration_ms"].to_numpy() / 60_000
    return knots(2 * np.log2(np.where(minutes > 0, minutes, np.nan).clip(0.5, 64)))


def age(training: Training) -> Features:
    """At the last training event. Knots are months apart for new tracks, and years for old ones."""
    released = training.tracks["release_date"].dt.epoch("s").to_numpy()
    years = (training.last_heard - released) / SECONDS_A_YEAR
    return knots(2 * np.sqrt(years.clip(0, 100)))


def popularity(training: Training) -> Features:
    """A knot for each doubling. A never-played track counts as played once."""
    return knots(np.log2(training.tracks["listeners"].to_numpy().clip(1)))


def tags(training: Training) -> Features:
    return labels(training.tracks["tags"], training.played)


def columns(training: Training) -> Features:
    """Those that `catalogue.features` names: text as labels, and numbers as curves."""
    parts = {
        column.name.removeprefix(FEATURE_PREFIX): (
            knots(standardised(column.to_numpy(), training.played))
            if column.dtype.is_numeric()
            else labels(column, training.played)
        )
        for column in training.tracks
        if column.name.startswith(FEATURE_PREFIX)
    }
    matrix, names = Features.join(parts, len(training))
    return Features(matrix * max(1, len(parts)) ** -0.5, names)


def descriptors(training: Training) -> Features:
    """Audio features: those that were given, and those of the tracks' files."""
    given = [training.tracks[name] for name in SOURCES if name in training.tracks]
    size = sum(map(memory_to_measure, given))
    training.compute.require(f"Encoding the audio features of {len(training):,} tracks", size)
    parts = {lists.name: measurements(lists, training.played) for lists in given}
    return Features.join(parts, len(training))


GROUPS = {
    "creator": Group(creator, 1.2, identifies=True),
    "album": Group(album, 0.5, identifies=True),
    "length": Group(length, 0.2),
    "age": Group(age, 0.3),
    "popularity": Group(popularity, 0.2),
    "tags": Group(tags, 0.3),
    "columns": Group(columns, 0.3),
    "descriptors": Group(descriptors, 0.3),
}


def groups_of(training: Training) -> list[str]:
    """The groups that say something about a played track."""
    return [
        name
        for name, group in GROUPS.items()
        if np.diff(group.encode(training).matrix.indptr)[training.played].any()
    ]
