"""A small network from a pair's signals to its score, and its listwise loss.

It is a weighted sum of the signals plus a correction from rectified hidden layers. Arrays hold one
row a signal and one column a pair.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from itemrec_assets.models.adam import Adam
from itemrec_assets.models.ranking.layers import logits_through
from itemrec_assets.models.ranking.loops import Floats

HIDDEN = (64, 32)
SEEDS_A_STEP = 64
RATE = 0.01
DECAY = 0.3
# Most partners are no candidate at all, and predicting how many says nothing about the order. They
# weigh less in the loss, and the odds are scaled to match, so that the chances stay true.
OTHERS_WEIGHT = 0.1


class Examples(NamedTuple):
    """Seeds with some of their candidates."""

    signals: Floats
    """Seeds x signals x candidates."""
    shares: Floats
    """Seeds x candidates: 1 / the seed's partners for a partner, as recall counts it, else 0."""
    stands_for: Floats
    """How many of the seed's candidates each stands for, where they were sampled; 0 if unused."""


@dataclass(frozen=True)
class Network:
    direct: Floats
    """A weight a signal, and last a constant."""
    layers: tuple[Floats, ...] = ()
    """Outputs x inputs, with the bias as a last column. The last layer has one output."""

    def logits(self, signals: Floats) -> Floats:
        return logits_through(self.direct, self.layers, signals)

    def blended(self, direct: Floats, share: float) -> Network:
        """One whose logits are `share` of this one's, and for the rest those of other weights."""
        mixed = self.direct + np.float32(1 - share) * (direct - self.direct)
        return Network(mixed, (*self.layers[:-1], self.layers[-1] * np.float32(share)))

    def forward(self, signals: Floats) -> tuple[Floats, list[Floats]]:
        """The logits, and each layer's input, which learning needs."""
        logits, inputs = self.direct[:-1] @ signals + self.direct[-1], [signals]
        for layer in self.layers[:-1]:
            hidden = layer[:, :-1] @ inputs[-1]
            hidden += layer[:, -1:]
            inputs.append(np.maximum(hidden, 0, out=hidden))
        if self.layers:
            logits += self.layers[-1][0, :-1] @ inputs[-1] + self.layers[-1][0, -1]
        return logits, inputs

    def gradients(self, signals: Floats, shares: Floats, stands_for: Floats) -> list[Floats]:
        """Of the seeds' mean cross-entropy between `shares` and `chances`: direct, then layers."""
        logits, inputs = self.forward(signals)
        found = shares.sum(axis=1, keepdims=True)
        predicted = chances(logits.reshape(shares.shape), stands_for / OTHERS_WEIGHT)
        errors = (found + OTHERS_WEIGHT * (1 - found)) * predicted - shares
        errors = errors.reshape(1, -1) / len(shares)
        direct, layers = _outer(errors, signals)[0], []
        for layer, given in zip(self.layers[::-1], inputs[::-1], strict=False):
            layers.append(_outer(errors, given))
            if given is not signals:
                errors = np.dot(layer[:, :-1].T, errors)
                errors *= given > 0
        return [direct, *layers[::-1]]


def chances(logits: Floats, stands_for: Floats) -> Floats:
    """A softmax over each seed's candidates and "some other track", whose logit is 0."""
    odds = np.exp(np.clip(logits, -40, 40)) * stands_for
    return odds / (1 + odds.sum(axis=1, keepdims=True))


def train(start: Network, examples: Examples, steps: int, seed: int) -> Network:
    """AdamW on standardised signals, from the direct weights of `start`."""
    random = np.random.default_rng(seed)
    sample = examples.signals[:: 1 + len(examples.signals) // 2000]
    mean, spread = sample.mean(axis=(0, 2)), sample.std(axis=(0, 2))
    # A signal that never varied here has taught nothing, and must not reach the hidden layers.
    scale = np.where(spread > 1e-4, 1 / np.maximum(spread, 0.1), 0).astype(np.float32)
    kept = np.append(start.direct[:-1] * (scale == 0), 0).astype(np.float32)
    direct = np.append(
        np.divide(start.direct[:-1], scale, out=np.zeros_like(scale), where=scale > 0),
        start.direct[:-1] @ mean + start.direct[-1],
    )
    network = Network(direct, _random_layers(len(mean), random))
    adam = Adam([network.direct, *network.layers], RATE, steps)
    for _ in range(steps):
        some = random.integers(len(examples.shares), size=SEEDS_A_STEP)
        signals = examples.signals[some].transpose(1, 0, 2).reshape(len(mean), -1)
        signals -= mean[:, None]
        signals *= scale[:, None]
        gradients = network.gradients(signals, examples.shares[some], examples.stands_for[some])
        rate = adam.step(gradients)
        for layer in network.layers:
            layer *= 1 - rate * DECAY
    kept[-1] = -kept[:-1] @ mean
    first_layer = [_on_raw_signals(layer, mean, scale) for layer in network.layers[:1]]
    direct = _on_raw_signals(network.direct[None], mean, scale)[0] + kept
    return Network(direct, (*first_layer, *network.layers[1:]))


def _outer(errors: Floats, inputs: Floats) -> Floats:
    return np.hstack([errors @ inputs.T, errors.sum(axis=1, keepdims=True)])


def _random_layers(signals: int, random: np.random.Generator) -> tuple[Floats, ...]:
    """The last is zero, so that learning starts from the direct weights alone."""
    layers = [
        random.normal(0, inputs**-0.5, (outputs, inputs + 1)).astype(np.float32)
        for inputs, outputs in pairwise((signals, *HIDDEN))
    ]
    return (*layers, np.zeros((1, HIDDEN[-1] + 1), np.float32))


def _on_raw_signals(layer: Floats, mean: Floats, scale: Floats) -> Floats:
    """Folds the standardisation into a layer."""
    weights = layer[:, :-1] * scale
    return np.hstack([weights, layer[:, -1:] - weights @ mean[:, None]])
