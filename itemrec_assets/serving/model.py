"""One version, opened, with the withdrawals in force. A query sees one `Model` throughout."""

import copy
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from itemrec_assets.project.directions import unit
from itemrec_assets.project.similarity import similarity
from itemrec_assets.serving.arrays import (
    NONE,
    Floats,
    Groups,
    Mask,
    Numbers,
    Texts,
    mapped,
    touch_pages,
)
from itemrec_assets.serving.audio import Audio
from itemrec_assets.serving.catalogue import Catalogue
from itemrec_assets.serving.cells import Cells
from itemrec_assets.serving.explore.exhibits import Exhibits
from itemrec_assets.serving.graph.database import FACTS, GraphDatabase
from itemrec_assets.serving.search.index import SearchIndex
from itemrec_assets.serving.versions import Published

SEARCH = "search"
ONE = np.ones((), np.float32)
BLOCK = 512  # vectors gathered at a time, to stay in the processor's cache


class Model:
    """Every file is opened here and now, so that pruning the version does no harm later."""

    def __init__(self, published: Published, version: str) -> None:
        self.version = version
        self.manifest = published.manifest(version)
        self.folder = folder = published.path(version)
        self.catalogue = Catalogue(folder)
        self.cells = Cells(folder)
        self.audio = Audio.of_version(folder)
        self.index = SearchIndex(folder / SEARCH)
        self.graph = GraphDatabase(folder)
        self.facts, self.fact_names = Groups(folder, FACTS), Texts(folder, f"{FACTS}_names")
        self.exhibits = Exhibits(folder)
        self.vectors: Floats = mapped(folder, "vectors")
        self.lengths: Floats = mapped(folder, "lengths")
        self.popularity: Floats = mapped(folder, "popularity")
        """From 0 for no listeners to 1 for the most, on a logarithmic scale."""
        self.list_tracks: Numbers = mapped(folder, "list_tracks")
        self.list_scores: Floats = mapped(folder, "list_scores")
        self._withdraw(())

    def without(self, withdrawn: Iterable[str]) -> Model:
        """The same version with just these ids withdrawn."""
        model = copy.copy(self)
        model._withdraw(withdrawn)
        return model

    def preload(self) -> None:
        """Reads it into memory, so that none of a query's scattered reads waits for the disk."""
        touch_pages(self)
        with suppress(FileNotFoundError):  # it has been pruned
            for file in (self.folder / SEARCH).iterdir():
                file.read_bytes()

    def served(self, track: int) -> tuple[Numbers, Floats]:
        """The ranker's list for a track, and its scores."""
        length = np.count_nonzero(self.list_tracks[track] != NONE)
        return self.list_tracks[track, :length], self.list_scores[track, :length]

    def directions(self, tracks: Numbers) -> Floats:
        return unit(self.vectors[tracks])

    def products(self, tracks: Numbers, vector: Floats) -> Floats:
        if 3 * len(tracks) > len(self.vectors):
            return (self.vectors @ vector)[tracks]
        products = np.empty(len(tracks), np.float32)
        for start in range(0, len(tracks), BLOCK):
            block = slice(start, start + BLOCK)
            np.dot(self.vectors.take(tracks[block], axis=0), vector, out=products[block])
        return products

    def cosines(self, tracks: Numbers, direction: Floats) -> Floats:
        return similarity("cosine", self.products(tracks, direction), ONE, self.lengths[tracks])

    def _withdraw(self, ids: Iterable[str]) -> None:
        self.available: Mask = np.ones(len(self.catalogue), bool)
        self.available[self.catalogue.tracks(ids)] = False
        self.music: Mask = self.available & ~self.catalogue.podcasts
