"""An invented knowledge graph for the invented catalogue, as entity and edge tables.

A circle of artists shares a town, a producer and a pool of players, so its facts say something
about taste, as real ones do.
"""

import numpy as np
import polars as pl

from itemrec_assets.demo import names

MOST_ARTISTS = 2000
PLAYERS_A_CIRCLE = 8
CIRCLES_A_LABEL = 3
AWARDS = ("The Lornhaven Prize", "The Glass Lantern Award", "The Iskamoor Medal")
DEATH_YEARS = (2001, 2012, 2012, 2016, 2020)


def make_graph(catalogue: pl.DataFrame, *, seed: int = 0) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The entities and the edges, for what `make_catalogue` returned."""
    scenes = _Scenes(np.random.default_rng([seed, 7]), catalogue["main_artist"])
    music = catalogue.filter(~pl.col("podcast"), ~pl.col("compilation"))
    artists = music.group_by("main_artist", maintain_order=True).agg(
        pl.col("circle", "sub_genre").first(),
        pl.col("appeal").sum(),
        debut=pl.col("release_date").min().dt.year(),
        albums=pl.col("album").unique(maintain_order=True),
    )
    artists = artists.head(MOST_ARTISTS).with_columns(
        star=pl.col("appeal") >= pl.col("appeal").quantile(0.95)
    )
    for (circle,), members in artists.group_by("circle", maintain_order=True):
        scenes.add(circle, members)
    return (
        pl.DataFrame(scenes.entities, _text("id name kind description began ended"), orient="row"),
        pl.DataFrame(scenes.edges, _text("subject relation object"), orient="row"),
    )


def _text(columns: str) -> dict[str, type[pl.String]]:
    return dict.fromkeys(columns.split(), pl.String)


class _Scenes:
    def __init__(self, rng: np.random.Generator, taken: pl.Series) -> None:
        self.entities: list[tuple[str | None, ...]] = []
        self.edges: list[tuple[str, str, str]] = []
        self._rng = rng
        self._shared: dict[tuple[str, object], str] = {}
        people = names.invent_unique(rng, ("{given} {surname}",), 4 * MOST_ARTISTS)
        self._people = iter(people.filter(~people.is_in(taken.implode())))
        circles = MOST_ARTISTS // 3 + 1
        self._towns = iter(names.invent_unique(rng, ("{place}",), circles))
        self._labels = iter(names.invent_unique(rng, ("{word} Records",), circles))

    def add(self, circle: int, artists: pl.DataFrame) -> None:
        town = next(self._towns)
        place, producer = self._entity(town, "place"), self._entity(next(self._people), "person")
        if (key := ("label", circle // CIRCLES_A_LABEL)) not in self._shared:
            self._shared[key] = self._entity(next(self._labels), "label")
        label = self._shared[key]
        players = [self._player(min(artists["debut"])) for _ in range(PLAYERS_A_CIRCLE)]
        for row in artists.iter_rows(named=True):
            artist = self._artist(row["main_artist"], row["sub_genre"], town, row["debut"], players)
            self.edges += [(artist, "comes_from", place), (artist, "released_on", label)]
            self.edges.append((artist, "has_genre", self._named(row["sub_genre"], "genre")))
            if row["star"]:
                self.edges.append((artist, "won", self._named(self._rng.choice(AWARDS), "award")))
            for title in row["albums"]:
                album = self._entity(title, "album")
                self.edges.append((artist, "performed", album))
                self.edges.append((self._rng.choice(players), "wrote", album))
                if self._rng.random() < 0.6:
                    self.edges.append((producer, "produced", album))

    def _artist(self, name: str, style: str, town: str, debut: int, players: list[str]) -> str:
        if name.split()[0] in names.WORDS["given"]:
            about = f"{name} is a musician from {town}, known for {style}."
            return self._entity(name, "person", about, str(debut - self._rng.integers(19, 30)))
        formed = debut - self._rng.integers(1, 4)
        about = f"{name} is a band that plays {style}, formed in {town} in {formed}."
        band = self._entity(name, "group", about, str(formed))
        members = self._rng.choice(players, self._rng.integers(2, 5), replace=False)
        self.edges += [(member, "member_of", band) for member in members]
        return band

    def _player(self, debut: int) -> str:
        born = debut - self._rng.integers(19, 35)
        died = self._rng.choice(DEATH_YEARS)
        ended = f"{died}-{self._rng.integers(1, 13):02}"
        dead = died > debut and self._rng.random() < 0.25
        return self._entity(next(self._people), "person", None, str(born), ended if dead else None)

    def _named(self, name: str, kind: str) -> str:
        if (kind, name) not in self._shared:
            self._shared[kind, name] = self._entity(name, kind)
        return self._shared[kind, name]

    def _entity(
        self,
        name: str,
        kind: str,
        description: str | None = None,
        began: str | None = None,
        ended: str | None = None,
    ) -> str:
        id = f"e{len(self.entities) + 1}"
        self.entities.append((id, str(name), kind, description, began, ended))
        return id
