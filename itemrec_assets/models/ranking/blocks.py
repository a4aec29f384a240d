"""Runs both stages over many seeds, a block at a time, so that memory stays bounded."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from itemrec_assets.models.kernels.threads import map_threads, spans
from itemrec_assets.models.ranking.candidates import candidates_of
from itemrec_assets.models.ranking.evidence import Evidence
from itemrec_assets.models.ranking.memory import threads_with_room
from itemrec_assets.models.ranking.pairs import Pairs
from itemrec_assets.models.ranking.signals import SIGNALS
from itemrec_assets.models.ranking.walks import Block
from itemrec_assets.models.similarity import Tracks
from itemrec_assets.project.progress import progress

type Places = NDArray[np.intp]

SEEDS_A_BLOCK = 384
BLOCKS_A_THREAD = 16  # in a batch


def by_artist(evidence: Evidence, seeds: Tracks) -> Places:
    """The order in which seeds are taken, since those of one artist or album share work."""
    return np.lexsort([evidence.groups(level).of_track[seeds] for level in ("album", "artist")])


def map_pairs[Result](
    work: Callable[[Pairs], Result], evidence: Evidence, names: Sequence[str], seeds: Tracks
) -> Iterator[tuple[Places, list[Result]]]:
    """For each batch, its places in `seeds`, and what `work` makes of each block's candidates.

    `names` are the signals that it will measure.
    """
    threads = evidence.once(threads_with_room)
    evidence.once(_make_tables, tuple(names))
    order = by_artist(evidence, seeds)

    def one_block(span: slice) -> Result:
        progress(f"Ranking: {span.start:,} of {len(seeds):,} tracks")
        return work(candidates_of(Block(evidence, seeds[order[span]].astype(np.int32))))

    blocks = spans(len(seeds), SEEDS_A_BLOCK)
    for batch in (blocks[span] for span in spans(len(blocks), BLOCKS_A_THREAD * threads)):
        results = map_threads(one_block, batch, threads)
        yield order[batch[0].start : batch[-1].stop], results


def _make_tables(evidence: Evidence, names: tuple[str, ...]) -> None:
    """Threads that took the signals in one order would queue for the same tables."""
    threads = evidence.once(threads_with_room)

    def measure_one_pair(thread: int) -> None:
        pairs = Pairs(Block(evidence, np.zeros(1, np.int32)), np.zeros((1, 1), np.int32))
        turn = thread // 2 * 2 * len(names) // threads
        for name in (names[turn:] + names[:turn])[:: -1 if thread % 2 else 1]:
            progress(f"Ranking: the tables for {name}")
            SIGNALS[name].measure(pairs)

    map_threads(measure_one_pair, range(threads), threads)
