"""The talk's picture: tracks in the space of audio features, and in the learned one."""

import io
from collections import Counter

import numpy as np
import polars as pl
from anyascii import anyascii

from itemrec_assets.features.audio.columns import features_of, having
from itemrec_assets.features.audio.encoder import Encoders
from itemrec_assets.project.directions import Floats

MOST_POINTS, COLOURS = 1500, 7
OTHER = "other"


def audio_space(tracks: pl.DataFrame, encoders: Encoders, synthetic: bool) -> bytes:
    """A PNG of each space's two main directions, coloured by tag or, failing tags, by artist."""
    from matplotlib.figure import Figure  # slow to load, and a run with nothing new draws nothing

    source, encoder = next(iter(encoders.items()))
    rows = np.random.default_rng(0).permutation(np.flatnonzero(having(tracks, source)))
    rows = rows[:MOST_POINTS]
    features = features_of(tracks, source, rows)
    before, after = encoder.standardised(features), encoder.encode(features)
    has_tags = tracks["tags"].gather(rows).list.len().sum()
    groups = _groups(tracks["tags" if has_tags else "creators"].gather(rows).to_list())

    figure = Figure(figsize=(9, 3.8))
    panels = figure.subplots(1, 2, gridspec_kw={"left": 0.01, "right": 0.8, "wspace": 0.04})
    titles = "Audio features", "After learning" + (" (synthetic data)" if synthetic else "")
    for axes, title, vectors in zip(panels, titles, (before, after), strict=True):
        points = _flattened(vectors)
        for name, members in groups.items():
            colour = "lightgrey" if name == OTHER else None
            axes.plot(*points[members].T, "o", markersize=3, color=colour, label=name)
        axes.set(title=title, xticks=[], yticks=[])
    figure.legend(*panels[0].get_legend_handles_labels(), loc="center right", frameon=False)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=110)
    return image.getvalue()


def _groups(labels: list[list[str]]) -> dict[str, list[int]]:
    """Each point goes to the rarest that it has of the commonest labels. OTHER is drawn first."""
    common = [name for name, _ in Counter(n for row in labels for n in row).most_common(COLOURS)]
    groups: dict[str, list[int]] = {OTHER: []}
    for point, row in enumerate(labels):
        name = next((name for name in reversed(common) if name in row), OTHER)
        groups.setdefault(_drawable(name), []).append(point)
    return groups


def _drawable(name: str) -> str:
    """In letters that the font has, and never as a formula."""
    return anyascii(name)[:22].replace("$", r"\$")


def _flattened(vectors: Floats) -> Floats:
    centred = vectors - vectors.mean(axis=0)
    directions = np.linalg.eigh(centred.T @ centred)[1]
    return centred @ directions[:, [-1, max(-2, -len(directions))]]
