"""Tables with one row a track, or an artist, that signals read through `Evidence.once`."""

import numpy as np
import polars as pl
from scipy import sparse

from itemrec_assets.features.encoding import labels
from itemrec_assets.features.groups import columns, tags
from itemrec_assets.models.audio.listening import AudioEmbedding
from itemrec_assets.models.ranking.evidence import Evidence, Level
from itemrec_assets.models.ranking.loops import Floats
from itemrec_assets.project.directions import unit

LATELY = 0.25  # of the log


def popularity(evidence: Evidence, level: Level, memory: float | None = None) -> Floats:
    return np.log(0.1 + evidence.audience(level, memory))


def appeal(evidence: Evidence) -> Floats:
    """Popularity with a lean to the present, for the first stage. 0 only if nobody heard it."""
    audience = evidence.audience("track") + 2 * evidence.audience("track", LATELY)
    return audience + np.float32(0.01) * evidence.training.played


def artist_size(evidence: Evidence) -> Floats:
    """In played tracks."""
    artists = evidence.groups("artist").of_track
    return np.log1p(np.bincount(artists, evidence.training.played), dtype=np.float32)[artists]


def age(evidence: Evidence) -> Floats:
    """The share of the log since the track was first heard."""
    oldest = np.zeros(len(evidence.training), np.float32)
    for part in evidence.whole_log():
        np.maximum.at(oldest, part.tracks, evidence.clock.ages.take(part.marks))
    return oldest


def listener_appetite(evidence: Evidence) -> Floats:
    """Whether the track's listeners hear more than most, or less."""
    groups, usual = evidence.groups("track"), np.log(evidence.listens.lengths).mean()
    parts = (part for _, part in evidence.listens.parts())
    appetites = ((part, (np.log(part.lengths) - usual).repeat(part.lengths)) for part in parts)
    return groups.mean(appetites)[groups.of_track]


def centrality(evidence: Evidence) -> Floats:
    """The cosine with the mean of all that is heard: a central track is near many by chance."""
    vectors, scales = evidence.vectors, evidence.scales
    mean = np.einsum("i,ij->j", evidence.audience("track") * scales, vectors)
    return np.einsum("ij,j->i", vectors, unit(mean)) * scales  # BLAS's sums vary with its threads


def artist_vectors(evidence: Evidence) -> Floats:
    members = evidence.groups("artist").members(np.sqrt(evidence.once(appeal)) * evidence.scales)
    return unit(sums := members @ evidence.vectors, out=sums)


def release_years(evidence: Evidence) -> Floats:
    """NaN where unknown."""
    days = evidence.training.tracks["release_date"].cast(pl.Int32).cast(pl.Float32)
    return days.to_numpy() / np.float32(365.25)


def sound(evidence: Evidence) -> Floats:
    """Each track's direction in the learned audio embedding; zeros for one that has no audio."""
    embedding = evidence.embedding
    if isinstance(embedding, AudioEmbedding):
        return embedding.hear(np.arange(len(evidence.training)))
    return np.zeros((len(evidence.training), 1), np.float32)


def credits(evidence: Evidence) -> sparse.csr_array:
    return evidence.training.creators


def tag_weights(evidence: Evidence) -> sparse.csr_array:
    return by_rarity(evidence, tags(evidence.training).matrix)


def facts(evidence: Evidence) -> sparse.csr_array:
    """The catalogue's named columns, and what the knowledge graph says."""
    return by_rarity(evidence, columns(evidence.training).matrix)


def name_words(evidence: Evidence) -> sparse.csr_array:
    """Of title and artist, which link versions of a song, and a guest to their own tracks."""
    name = pl.concat_str("title", "artist", separator=" ", ignore_nulls=True)
    words = evidence.training.tracks.select(name.str.to_lowercase().str.extract_all(r"\w+"))
    return by_rarity(evidence, labels(words.to_series(), evidence.training.played).matrix)


def by_rarity(evidence: Evidence, facts: sparse.csr_array) -> sparse.csr_array:
    """Unit rows, in which a fact weighs more the fewer played tracks have it."""
    played, facts = evidence.training.played.astype(np.float32), facts.sign()
    weighted = facts @ sparse.diags_array(np.log((1 + played.sum()) / (1 + played @ facts)))
    lengths = np.sqrt((weighted * weighted).sum(axis=1))
    return (sparse.diags_array(1 / np.maximum(lengths, 1e-6)) @ weighted).tocsr()
