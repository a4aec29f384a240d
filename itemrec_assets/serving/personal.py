"""Personal lists: new tracks like the ones a user liked, or old ones to hear again."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from itemrec_assets.project.directions import unit
from itemrec_assets.serving.arrays import NONE, Floats, Mask, Numbers
from itemrec_assets.serving.catalogue import Hit
from itemrec_assets.serving.histories import Listens
from itemrec_assets.serving.lineup import Lineup
from itemrec_assets.serving.model import Model
from itemrec_assets.serving.rules import Rules
from itemrec_assets.serving.scan import descending, scan

SEEDS = 200  # the most recent likes stand for a user's taste
VOTES = 0.5  # what the favourite of the seeds' served lists gains, beside its cosine with the taste
POPULARITY = 0.01  # enough to break ties; more lowers recall
IDLE_DAYS = 30
FONDNESS = 0.5  # what the most played of the idle tracks gains


@dataclass(frozen=True)
class History:
    """The listens whose tracks the model has, in the order last played."""

    tracks: Numbers
    listens: Listens

    @classmethod
    def of(cls, model: Model, listens: Listens) -> History:
        tracks = model.catalogue.ids.rows(listens["key"])
        return cls(tracks[tracks != NONE], listens[tracks != NONE])

    def covers(self, model: Model) -> bool:
        """Whether the catalogue has no music that is new to this user."""
        songs = model.catalogue.song_of
        return bool(np.isin(songs[model.music], songs[self.tracks]).all())


class Taste:
    """A user's recent likes or, if they have none, their recent plays. The k-th weighs 1/k."""

    def __init__(self, model: Model, history: History, among: Mask, podcasts: bool) -> None:
        tracks, listens = history.tracks, history.listens
        among = among & model.available[tracks] & (model.catalogue.podcasts[tracks] == podcasts)
        liked = among & listens["positive"]
        self._verb = "liked" if liked.any() else "played"
        self.seeds = tracks[liked if liked.any() else among & ~listens["skipped"]][::-1][:SEEDS]
        self._weights = 1 / np.arange(1, len(self.seeds) + 1, dtype=np.float32)
        self._model = model
        self._directions = model.directions(self.seeds)
        self.direction = unit(self._weights @ self._directions)
        listed, scores = model.list_tracks[self.seeds], model.list_scores[self.seeds]
        voted = (listed != NONE) & (scores > 0)
        self._voters, self.listed = np.nonzero(voted)[0], listed[voted]
        self._votes = self._weights[self._voters] * scores[voted]
        self._totals = np.zeros(len(model.catalogue), np.float32)
        np.add.at(self._totals, self.listed, self._votes)
        if len(self.listed):
            self._totals[self.listed] /= self._totals[self.listed].max()

    def score(self, tracks: Numbers) -> Floats:
        return (
            self._model.cosines(tracks, self.direction)
            + VOTES * np.sqrt(self._totals[tracks])
            + POPULARITY * self._model.popularity[tracks]
        )

    def explained(self, lineup: Lineup) -> list[Hit]:
        """Names the seed that added most to each track's votes or, with none, to its cosine."""
        hits, tracks = lineup.hits(), lineup.tracks
        if not len(self.seeds):
            for hit in hits:
                hit.reason = "among the most listened"
            return hits
        shares = self._model.vectors[tracks] @ self._directions.T * self._weights
        voters = []
        for track, share in zip(tracks, shares, strict=True):
            votes = np.flatnonzero(self.listed == track)
            best = self._voters[votes[self._votes[votes].argmax()]] if len(votes) else None
            voters.append(share.argmax() if best is None else best)
        causes = self._model.catalogue.hits(self.seeds[voters], np.zeros(len(voters)))
        for hit, cause, track, share in zip(hits, causes, tracks, shares, strict=True):
            if self._totals[track] > 0 or share.max() > 0:
                hit.reason, hit.because = f"because you {self._verb} {cause.label}", cause.track_id
        return hits


def discover(
    model: Model, history: History, n: int, rules: Rules, probes: Sequence[int]
) -> list[Hit]:
    taste = Taste(model, history, np.ones(len(history.tracks), bool), bool(rules.podcasts))
    probes = probes if taste.direction.any() else ()
    allowed = rules.allowed(model)
    ranking = scan(model.cells, taste.direction, taste.score, allowed, probes, taste.listed)
    lineup = Lineup(model.catalogue, rules.caps, barred=history.tracks)
    return taste.explained(lineup.fill(ranking, n))


def rediscover(model: Model, history: History, n: int, rules: Rules) -> list[Hit]:
    """Tracks left unplayed for a while: the old favourites that best fit what is played now."""
    tracks, listens = history.tracks, history.listens
    if not len(tracks):
        return []
    # Counted back from the user's last listen, since a log may have been exported long ago.
    times = listens["last_played"]
    idle = times < times[-1] - min(IDLE_DAYS * 86_400, (times[-1] - times[0]) // 2)
    taste = Taste(model, history, ~idle, bool(rules.podcasts))
    offered = idle & ~listens["skipped"] & rules.allowed(model)[tracks]
    fondness = np.log1p(listens["plays"][offered]) + listens["positive"][offered]
    scores = taste.score(tracks[offered]) + FONDNESS * fondness / fondness.max(initial=1)
    lineup = Lineup(model.catalogue, rules.caps, barred=tracks[~idle])
    hits = taste.explained(lineup.fill(descending(tracks[offered], scores), n))
    last_played = dict(zip(tracks[offered].tolist(), times[offered].tolist(), strict=True))
    for hit, track in zip(hits, lineup.tracks, strict=True):
        since = f"last played {datetime.fromtimestamp(last_played[track], UTC):%Y-%m-%d}"
        hit.reason = f"{hit.reason}; {since}" if hit.because else since
    return hits
