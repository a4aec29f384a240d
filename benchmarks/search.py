"""Search: finding a song by name, and hybrid queries beside an exact scan and faiss HNSW.

python -m benchmarks.search [--size 1000000] [--no-hnsw]
"""

import argparse
import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from unittest.mock import patch

import faiss
import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from itemrec_assets.demo.catalogue import make_catalogue
from itemrec_assets.project.directions import unit
from itemrec_assets.project.markdown import Figure, table
from itemrec_assets.serving import release
from itemrec_assets.serving.arrays import best_first
from itemrec_assets.serving.recommender import Recommender
from itemrec_assets.serving.rules import Rules
from itemrec_assets.serving.search.build import build_index
from itemrec_assets.serving.search.index import SearchIndex
from itemrec_assets.serving.search.schema import TOKENS, kind_token
from itemrec_assets.serving.search.taste import TASTE_WEIGHT
from itemrec_assets.serving.search.text import Reading, restricted, term
from itemrec_assets.serving.versions import Published

FACTORS, TOP, QUERIES = 150, 20, 200
HNSW_CANDIDATES, EF_SEARCH = 200, 4000
MOODS = ("laid back", "calm", "warm", "upbeat", "frantic")
type Query = dict[str, Any]


def timed(run: Callable[[Any], Any], items: Iterable[Any]) -> tuple[list[Any], np.ndarray]:
    """The answers, and the median and 95th percentile of this thread's time, in ms."""
    answers, times = [], []
    for item in items:
        start = time.thread_time()
        answers.append(run(item))
        times.append(time.thread_time() - start)
    return answers, np.percentile(times, [50, 95]) * 1000


def row(label: str, share: float, *others: float) -> list[str]:
    return [label, Figure(f"{share:.3f}"), *(Figure(f"{value:.1f}") for value in others)]


def with_typo(text: str, random: np.random.Generator) -> str:
    """One character dropped, added, changed or swapped, anywhere."""
    at, letter = random.integers(len(text) - 1), chr(ord("a") + random.integers(26))
    head, a, b, tail = text[:at], text[at], text[at + 1], text[at + 2 :]
    return head + [b, letter + a + b, letter + b, b + a][random.integers(4)] + tail


def names(data: Path, scratch: Path) -> None:
    """A song counts as found if its artist and title are, since one may have several ids."""
    plays = pl.read_parquet(data / "playlists/events.parquet").group_by("track_id").len("listeners")
    tracks = pl.read_parquet(data / "playlists/tracks.parquet")
    tracks = tracks.join(plays, on="track_id", maintain_order="left").with_columns(
        creators=pl.concat_list("artist"),
        tags=pl.lit([], pl.List(pl.String)),
        album=pl.lit(None, pl.String),
        release_date=pl.lit(None, pl.Date),
    )
    build_index(tracks, scratch / "names")
    index, random = SearchIndex(scratch / "names"), np.random.default_rng(0)
    songs = tracks.sample(1000, seed=0).select("artist", "title").rows()
    rows = []
    for label, spell, within, target in (
        ('"artist title", first', str, 1, 0.98),
        ("with one typo, in the top five", lambda text: with_typo(text, random), 5, 0.9),
    ):
        answers, ms = timed(lambda t: index.find(t, None, 5), [spell(" ".join(s)) for s in songs])
        found = np.mean(
            [
                any((m.artist, m.name.casefold()) == (artist, title.casefold()) for m in a[:within])
                for (artist, title), a in zip(songs, answers, strict=True)
            ]
        )
        rows.append([*row(label, found, *ms), Figure(target)])
    headers = [f"1,000 songs of {len(tracks):,}", "found", "p50 ms", "p95 ms", "to be found"]
    print(table(headers, rows))


def publish(size: int, published: Published) -> tuple[pl.DataFrame, float]:
    """The demo's catalogue, with vectors that follow its genres, circles and artists."""
    random, tracks = np.random.default_rng(0), make_catalogue(size)
    vectors = random.standard_normal((size, FACTORS), np.float32)
    for level in ("genre", "sub_genre", "circle", "main_artist"):
        group = tracks[level].rank("dense").to_numpy()
        vectors += random.standard_normal((group.max() + 1, FACTORS), np.float32)[group]
    mood = pl.Series(MOODS).gather((tracks["energy"] * len(MOODS)).cast(pl.Int32))
    tracks = tracks.with_columns(
        creators=pl.concat_list("main_artist", "guest").list.drop_nulls(),
        tags=pl.concat_list("genre", "sub_genre", mood),
        listeners=(pl.col("appeal") // 50).cast(pl.Int32),
    )
    seconds = []

    def timed_build(*arguments: Any) -> None:
        start = time.perf_counter()
        build_index(*arguments)
        seconds.append(time.perf_counter() - start)

    lists = np.full((size, 1), -1, np.int32), np.zeros((size, 1), np.float32)
    with patch.object(release, "build_index", timed_build):
        published.switch(release.write_version(published, tracks, vectors, lists, {}))
    return tracks.filter(~pl.col("podcast")), seconds[0]


def hybrid_queries(tracks: pl.DataFrame) -> list[Query]:
    """Five kinds of text in turn; every third query has ten years for a filter."""
    seeds, others = (tracks.sample(QUERIES, seed=s).iter_rows(named=True) for s in (1, 2))
    queries = []
    for number, (seed, other) in enumerate(zip(seeds, others, strict=True)):
        texts = (
            seed["genre"],
            f"{seed['genre']} {seed['tags'][2]}",
            other["tags"][2],
            other["sub_genre"],
            other["title"].split()[-1],
        )
        year = other["release_date"].year
        years = None if number % 3 else f"{year - 5}..{year + 4}"
        queries.append({"text": texts[number % 5], "like": seed["track_id"], "year": years})
    return queries


class Matches(NamedTuple):
    tracks: np.ndarray
    text_scores: np.ndarray
    direction: np.ndarray


class Rivals:
    """Other ways to the best of a query's matches."""

    def __init__(self, recommender: Recommender) -> None:
        self.model = recommender.model()

    def matches(self, query: Query) -> Matches:
        index, seed = self.model.index, self.model.catalogue.tracks([query["like"]])
        text = index.text(query["text"], finished=True).query(Reading.LITERAL)
        hits = index.hits(restricted(text, [term(TOKENS, kind_token("track"))]), len(index))
        kept = np.flatnonzero(Rules(year=query["year"]).allowed(self.model)[hits.tracks])
        kept = kept[np.argsort(hits.tracks[kept])]
        return Matches(hits.tracks[kept], hits.scores[kept], self.model.directions(seed)[0])

    def scan(self, matches: Matches) -> set[int]:
        cosines = self.model.cosines(matches.tracks, matches.direction)
        return self._best(matches.tracks, matches.text_scores, cosines)

    def build_hnsw(self) -> None:
        self.hnsw = faiss.IndexHNSWFlat(FACTORS, 16, faiss.METRIC_INNER_PRODUCT)
        self.hnsw.add(unit(self.model.vectors))

    def by_hnsw(self, matches: Matches) -> set[int]:
        mask = np.zeros(self.hnsw.ntotal, bool)
        mask[matches.tracks] = True
        bits = np.packbits(mask, bitorder="little")
        options = faiss.SearchParametersHNSW(sel=faiss.IDSelectorBitmap(bits), efSearch=EF_SEARCH)
        cosines, tracks = self.hnsw.search(matches.direction[None], HNSW_CANDIDATES, params=options)
        found = tracks >= 0
        text = matches.text_scores[matches.tracks.searchsorted(tracks[found])]
        return self._best(tracks[found], text, cosines[found])

    def _best(self, tracks: np.ndarray, text: np.ndarray, cosines: np.ndarray) -> set[int]:
        best = tracks[best_first(text + TASTE_WEIGHT * cosines, 2 * TOP)]
        return set(list(dict.fromkeys(self.model.catalogue.song_of[best].tolist()))[:TOP])


def hybrid(recommender: Recommender, tracks: pl.DataFrame, hnsw: bool) -> None:
    rivals, catalogue = Rivals(recommender), recommender.model().catalogue
    queries = hybrid_queries(tracks)
    if hnsw:
        rivals.build_hnsw()
    with threadpool_limits(1):
        scanned, whole = timed(lambda q: (found := rivals.matches(q), rivals.scan(found)), queries)
        full = [(q, *s) for q, s in zip(queries, scanned, strict=True) if len(s[1]) == TOP]
        queries, given, truths = zip(*full, strict=True)
        recommender.model().preload()  # as a server does
        hits, ms = timed(lambda q: recommender.search(**q, per_artist=0, per_album=0), queries)
        songs = [set(catalogue.song_of[catalogue.tracks(h.track_id for h in a)]) for a in hits]
        rows = {
            "itemrec": (songs, ms),
            "exact scan": (truths, whole),
            "exact scan, handed the text's matches": timed(rivals.scan, given),
        }
        if hnsw:
            rows["faiss HNSW, handed the text's matches"] = timed(rivals.by_hnsw, given)
    lines = []
    for label, (answers, (p50, p95)) in rows.items():
        kept = np.mean([len(a & t) / TOP for a, t in zip(answers, truths, strict=True)])
        lines.append(row(label, kept, p50, p95, p95 / ms[1]))
    headers = [f"{len(queries)} hybrid queries", "of exact top 20", "p50 ms", "p95 ms", "p95 ratio"]
    print("", table(headers, lines), sep="\n")


def as_you_type(recommender: Recommender, tracks: pl.DataFrame) -> None:
    texts = [" ".join(song) for song in tracks.sample(15, seed=3).select("artist", "title").rows()]
    strokes = [text[:end] for text in texts for end in range(1, len(text) + 1)]
    _, ms = timed(recommender.suggest, strokes)
    print(f"\nAs you type, {len(strokes)} keystrokes: p50 {ms[0]:.1f} ms, p95 {ms[1]:.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1_000_000, help="tracks")
    parser.add_argument("--no-hnsw", action="store_true", help="it takes minutes to build")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        if data := os.environ.get("ITEMREC_TEST_DATA"):
            names(Path(data), Path(scratch))
        tracks, seconds = publish(arguments.size, Published(Path(scratch, "published")))
        recommender = Recommender.open(scratch)
        print(f"\nIndexed {len(recommender.model().index):,} documents in {seconds:.0f} s")
        hybrid(recommender, tracks, not arguments.no_hnsw)
        as_you_type(recommender, tracks)


if __name__ == "__main__":
    main()
