"""`item` and `itemc`: the paper's two configurations of its factorization machine (section 3)."""

from functools import partial

from itemrec_assets.interactions.training import Training
from itemrec_assets.interactions.window import reach
from itemrec_assets.models.fm import RUN_LENGTH, FactorizationMachine
from itemrec_assets.models.kernels.adagrad import TAIL
from itemrec_assets.models.kernels.rows import padded
from itemrec_assets.models.pair_shards import held_bytes, pair_source
from itemrec_assets.models.recipe import Between, Fit, Parameters, Recipe
from itemrec_assets.models.similarity import Embedding
from itemrec_assets.project.errors import NotFeasible
from itemrec_assets.project.progress import progress
from itemrec_assets.project.settings import ModelSettings

DEFAULTS = {"l2": FactorizationMachine.l2, "epochs": FactorizationMachine.epochs}
SPACE = {"l2": Between(0.001, 0.5, log=True), "epochs": Between(1, 8, log=True)}


def fit(
    training: Training, settings: ModelSettings, parameters: Parameters, *, creator: bool
) -> Fit:
    warm, compute, features = training.warm, training.compute, None
    if creator:
        creators = training.creators[warm]
        features = creators[:, creators.count_nonzero(axis=0) > 0]
    tracks = int(warm.sum())
    rows = 2 * tracks + (0 if features is None else features.shape[1])
    # The final vectors are held beside the trainer's rows, and then beside a row for every track.
    model = 4 * padded(settings.factors + TAIL) * (tracks + max(rows, len(training)))
    pairs = held_bytes(training.count("positives") * 2 * reach(training.window))
    compute.require(f"The factorization machine on {tracks:,} tracks", model + pairs)
    if not len(table := training.cooccurrences):
        raise NotFeasible("No two tracks share a window, so there is no pair to learn from.")
    machine = FactorizationMachine(
        factors=settings.factors,
        negatives=settings.negatives,
        loss=settings.loss,
        seed=settings.seed,
        threads=compute.threads,
        **parameters,
    )
    with compute.scratch_folder() as scratch:
        machine.fit_pairs(
            pair_source(table, warm, RUN_LENGTH, scratch),
            features,
            lambda epoch, loss: progress(
                f"{'itemc' if creator else 'item'}, epoch {epoch} of {machine.epochs}:"
                f" loss {loss:.4f}"
            ),
        )
    return Fit(Embedding.of_some(machine.vectors, warm), tuple(machine.losses))


ITEM = Recipe(
    "item",
    "The paper's factorization machine on window co-occurrences.",
    partial(fit, creator=False),
    Embedding,
    DEFAULTS,
    SPACE,
)
ITEMC = Recipe(
    "itemc",
    "The paper's factorization machine, with each track's creators as side information.",
    partial(fit, creator=True),
    Embedding,
    DEFAULTS,
    SPACE,
)
