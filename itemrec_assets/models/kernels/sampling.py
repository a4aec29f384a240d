"""Random numbers inside kernels, and draws from a discrete distribution in constant time."""

import numpy as np

from itemrec_assets.models.kernels.jit import inlined, kernel

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
HALF = np.uint64(32)
LOW_HALF = np.uint64(0xFFFFFFFF)


def generator(*seed: int) -> np.ndarray:
    """The state of one stream, such as generator(seed, epoch, chunk). No two threads share one."""
    # The state is the first word. The rest keeps other streams off its cache line.
    return np.random.SeedSequence(seed).generate_state(16, np.uint64)


@inlined
def mix(bits: np.uint64) -> np.uint64:
    """SplitMix64's output function."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def random_bits(state: np.ndarray) -> np.uint64:
    state[0] += GOLDEN
    return mix(state[0])


@inlined
def random_below(state: np.ndarray, limit: int) -> np.int64:
    """A whole number in [0, limit), for a limit of at most 2^32."""
    return np.int64(((random_bits(state) >> HALF) * np.uint64(limit)) >> HALF)


@inlined
def random_unit(state: np.ndarray) -> np.float32:
    """A number in [0, 1)."""
    return np.float32(random_bits(state) >> np.uint64(40)) * np.float32(2.0**-24)


def alias_table(weights: np.ndarray) -> np.ndarray:
    """Walker's table for `draw`. Weights are finite, not negative, and not all zero.

    Slot i holds, in its high half, the chance of keeping i, and in its low half what to give
    otherwise, so that a draw costs one read.
    """
    shares = np.asarray(weights, np.float64)
    shares = shares * (len(shares) / shares.sum())
    table = np.empty(len(shares), np.uint64)
    fill_slots(table, shares, np.flatnonzero(shares < 1), np.flatnonzero(shares >= 1))
    return table


@kernel
def fill_slots(table: np.ndarray, shares: np.ndarray, small: np.ndarray, large: np.ndarray) -> None:
    for i in range(len(table)):
        table[i] = i
    donor = 0
    for i in small:
        # A donor that falls below a whole share is topped up in its turn, by the next donor.
        while shares[i] < 1 and donor < len(large) and i != large[donor]:
            giver = large[donor]
            table[i] = np.uint64(shares[i] * 2.0**32) << HALF | np.uint64(giver)
            shares[giver] = max(0.0, shares[giver] - (1 - shares[i]))
            if shares[giver] >= 1:
                break
            i, donor = giver, donor + 1


@inlined
def draw(state: np.ndarray, table: np.ndarray) -> np.int64:
    """An index, with a chance in proportion to its weight in `alias_table`."""
    slot = random_below(state, len(table))
    entry = table[slot]
    return slot if random_bits(state) >> HALF < entry >> HALF else np.int64(entry & LOW_HALF)
