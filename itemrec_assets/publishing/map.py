"""The catalogue's map: tracks in the plane, each near its neighbours.

The forces are UMAP's, on one random neighbour and a few random strangers a track in each round. A
place is a complex number, so a round is a handful of array operations. Crowds are then spread out,
so that each track has room for its dot.
"""

import numpy as np
from scipy import ndimage

from itemrec_assets.models.nearest import nearest
from itemrec_assets.project.directions import unit
from itemrec_assets.serving.arrays import Floats, Numbers, best_first
from itemrec_assets.serving.explore.exhibits import Places

MOST_TRACKS = 50_000
NEIGHBOURS = 12
HUB_SHARE = 8  # the most listened one track in this many is a hub
LATE = 0.3  # the last share of the rounds
LATE_HUBS = 4
ROUNDS = (400, 1200)  # on the smallest map, and on the largest
STRANGERS = 6
LONGEST_STEP = 4
SPREAD = 4  # of the first layout: a standard deviation, in the forces' units
JITTER = 0.2
GRID = 256  # cells a side, in which the finished places are measured
SEA = 0.3  # a density that is everywhere, beside the mean of 1, and keeps the shores sharp
BLURS = np.geomspace(0.8, 5.5, 16)  # how far the tracks have diffused after each step, in cells
MOST_NEW = 0.25  # the share of new tracks beyond which a map is drawn afresh


def most_listened(listeners: Numbers, vectors: Floats) -> Numbers:
    """The tracks that the map shows, most listened first."""
    tracks = best_first(listeners.astype(np.int64), MOST_TRACKS)
    return tracks[vectors[tracks].any(axis=1)]


def draw(vectors: Floats, threads: int) -> Places:
    """A place for each vector. The most listened must come first."""
    if len(vectors) < 3:
        return np.arange(len(vectors)).astype(np.complex64)
    directions, random = unit(vectors), np.random.default_rng(0)
    neighbours = _neighbours(directions, threads)
    places = _principal_plane(directions) + _jitter(len(vectors), random)
    rounds = int(np.interp(len(places), (0, MOST_TRACKS), ROUNDS))
    for rate in np.linspace(1, 0, rounds, endpoint=False).tolist():
        # Strangers push gently at first, so that regions can pass each other and find their order.
        push = (1 - rate) * _push(places, random)
        # Once they have, most of the hubs let go.
        pulling = neighbours if rate > LATE else neighbours[:, : NEIGHBOURS + LATE_HUBS]
        places += rate * (_pull(places, pulling, random) + push)
    return _spread(places)


def extend(before: Places, vectors: Floats, threads: int) -> Places | None:
    """Keeps each place, and puts a track that has NaN for one beside its nearest neighbour.

    None if too many are new for the old map to hold them.
    """
    new = np.isnan(before)
    if new.sum() >= MOST_NEW * len(new):
        return None
    places, directions = before.copy(), unit(vectors)
    hosts = nearest(directions[new], directions[~new], 1, threads).tracks[:, 0]
    places[new] = before[~new][hosts] + _jitter(len(hosts), np.random.default_rng(0))
    return places


def _neighbours(directions: Floats, threads: int) -> Numbers:
    """A track's nearest are mostly its own artist's. Its nearest hubs join those islands up."""
    hubs = directions[: max(NEIGHBOURS, len(directions) // HUB_SHARE)]
    n = min(NEIGHBOURS, len(directions))
    return np.hstack([nearest(directions, some, n, threads).tracks for some in (directions, hubs)])


def _principal_plane(directions: Floats) -> Places:
    centred = directions - directions.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred).eigenvectors
    plane = centred @ axes[:, [-1, -2]]
    plane *= np.copysign(SPREAD / plane.std(axis=0).clip(1e-9), (plane**3).sum(axis=0))
    return (plane[:, 0] + 1j * plane[:, 1]).astype(np.complex64)


def _pull(places: Places, neighbours: Numbers, random: np.random.Generator) -> Places:
    count, choices = neighbours.shape
    towards = places[neighbours[np.arange(count), random.integers(choices, size=count)]] - places
    return towards * (2 / (1 + _squared(towards)))


def _push(places: Places, random: np.random.Generator) -> Places:
    shuffled, push = random.permutation(places), np.zeros_like(places)
    for shift in range(STRANGERS):
        away = places - np.roll(shuffled, shift)
        squared = _squared(away)
        push += away * (2 / ((squared + LONGEST_STEP**-2) * (1 + squared)))
    return push


def _spread(places: Places) -> Places:
    """Lets the tracks diffuse a little, as in a cartogram: each flows with the density's slope."""
    points = np.stack([places.real, places.imag]).astype(np.float64)
    points -= (points.min(axis=1, keepdims=True) + points.max(axis=1, keepdims=True)) / 2
    points = GRID * (0.5 + 0.4 * points / np.abs(points).max())
    x, y = points.round().astype(np.int64)
    crowd = np.bincount(x * GRID + y, minlength=GRID**2).reshape(GRID, GRID)
    density = crowd / crowd.mean() + SEA
    blurred = 0.0
    for blur in BLURS.tolist():
        variance, blurred = blur**2 - blurred**2, blur
        density = ndimage.gaussian_filter(density, variance**0.5)
        slopes = [ndimage.map_coordinates(s, points, order=1) for s in np.gradient(np.log(density))]
        points -= variance / 2 * np.array(slopes)
    return (points[0] + 1j * points[1]).astype(np.complex64)


def _squared(places: Places) -> Floats:
    return places.real**2 + places.imag**2


def _jitter(count: int, random: np.random.Generator) -> Places:
    return (JITTER * random.standard_normal(2 * count, np.float32)).view(np.complex64)
