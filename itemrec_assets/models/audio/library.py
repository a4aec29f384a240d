"""A music folder with no log: artists, albums and tags stand in for listening."""

from dataclasses import replace

import numpy as np
import polars as pl

from itemrec_assets.features.audio.columns import features_of
from itemrec_assets.features.audio.encoder import Encoder
from itemrec_assets.models.audio.network import train
from itemrec_assets.models.lists import Lists
from itemrec_assets.models.similarity import Embedding
from itemrec_assets.project.directions import Floats
from itemrec_assets.project.settings import ModelSettings
from itemrec_assets.project.tables import SOUND

TAG = "tag:"


def learn_from_labels(tracks: pl.DataFrame, settings: ModelSettings) -> Encoder:
    """Every track must have a sound. Of the labels, the network keeps only the tags."""
    labels = pl.concat_list(
        pl.col("tags").list.eval(TAG + pl.element()),
        pl.col("creators").list.eval("artist:" + pl.element()),
        pl.format("album:{}/{}", pl.col("creators").list.first(), "album"),
    )
    features = features_of(tracks, SOUND.name, np.arange(len(tracks)))
    encoder = train(
        features, tracks.select(labels).to_series(), None, settings.factors, settings.seed
    )
    tags = np.char.startswith(encoder.tags, TAG)
    names = np.array([name.removeprefix(TAG) for name in encoder.tags[tags]], np.str_)
    return replace(encoder, tags=names, tag_vectors=encoder.tag_vectors[tags])


def lists_by_sound(vectors: Floats, depth: int, threads: int) -> Lists:
    """Scores run from 0, for opposite directions, to 1."""
    every = np.ones(len(vectors), bool)
    lists = Embedding(vectors, every).neighbours(np.arange(len(vectors)), every, depth, threads)
    return Lists(lists.tracks, ((1 + lists.scores) / 2).astype(np.float32))
