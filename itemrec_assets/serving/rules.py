"""The rules that every list obeys: which tracks may appear, and how many an artist may have."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.serving.arrays import NONE, Mask, Numbers
from itemrec_assets.serving.model import Model
from itemrec_assets.serving.resolve import Kind, resolve, tracks_of

YEARS = re.compile(r"(\d{4})?(\.\.)?(\d{4})?")


@dataclass(frozen=True)
class Rules:
    """A track must pass every filter that is set, by having any one of the filter's values."""

    exclude: Sequence[str] = ()
    """Track ids. Those that the catalogue lacks are ignored."""
    artists: Sequence[str] = ()
    exclude_artists: Sequence[str] = ()
    tags: Sequence[str] = ()
    year: str | int | None = None
    """1994, "1990..1999", "1990.." or "..1999"."""
    per_artist: int | None = None
    """At most so many in any twenty; 0 for no cap. By default 3, or none with `artists`."""
    per_album: int | None = None
    """Likewise."""
    podcasts: bool | None = None
    """Podcasts in place of music. By default, only where the seeds are podcasts."""

    def __post_init__(self) -> None:
        for name in ("exclude", "artists", "exclude_artists", "tags"):
            if isinstance(value := getattr(self, name), str):
                object.__setattr__(self, name, (value,))
        if min(self.per_artist or 0, self.per_album or 0) < 0:
            raise ItemrecError("A cap cannot be negative. Give 0 for no cap.")

    @property
    def caps(self) -> tuple[int, int]:
        usual = 0 if self.artists else 3
        return (
            usual if self.per_artist is None else self.per_artist,
            usual if self.per_album is None else self.per_album,
        )

    def allowed(self, model: Model, seeds: Numbers | None = None) -> Mask:
        """The tracks that pass the filters. The mask may be shared, so do not write to it."""
        catalogue = model.catalogue
        podcasts = self.podcasts
        if podcasts is None:
            podcasts = seeds is not None and bool(catalogue.podcasts[seeds].all())
        allowed = model.available & catalogue.podcasts if podcasts else model.music
        if self.artists:
            allowed = allowed & _having(model, "artist", self.artists)
        if self.exclude_artists:
            allowed = allowed & ~_having(model, "artist", self.exclude_artists)
        if self.tags:
            allowed = allowed & _having(model, "tag", self.tags)
        if self.year is not None:
            first, last = year_range(str(self.year))
            allowed = allowed & (catalogue.years >= first) & (catalogue.years <= last)
            if not allowed.any() and catalogue.years.max() == NONE:
                raise ItemrecError(
                    "The catalogue has no release dates, so no track has a year."
                    " Give a release_date column in catalogue.tracks."
                )
        if self.exclude:
            allowed = allowed.copy()
            allowed[catalogue.tracks(self.exclude)] = False
        return allowed


def year_range(text: str) -> tuple[int, int]:
    if match := YEARS.fullmatch(text.strip()):
        first, dots, last = match.groups()
        if first and not dots and not last:
            return int(first), int(first)
        if dots and (first or last) and int(first or 0) <= int(last or 9999):
            return int(first or 0), int(last or 9999)
    raise ItemrecError(
        f"{text!r} is not a year or range. Write 1994, 1990..1999, 1990.. or ..1999."
    )


def _having(model: Model, kind: Kind, names: Sequence[str]) -> Mask:
    mask = np.zeros(len(model.catalogue), bool)
    for name in names:
        mask[tracks_of(model, resolve(model, name, [kind]))] = True
    return mask
