"""`item` and `itemc`: the paper's two configurations of its factorization machine (section 3)."""

from functools import partial

from itemrec_assets.interactions.training import Training
from itemrec_assets.models.fm import FactorizationMachine
from itemrec_assets.models.recipe import Between, Fit, Parameters, Recipe
from itemrec_assets.models.similarity import Embedding
from itemrec_assets.project.progress import progress
from itemrec_assets.project.settings import ModelSettings

DEFAULTS = {"l2": FactorizationMachine.l2, "epochs": FactorizationMachine.epochs}
SPACE = {"l2": Between(0.001, 0.5, log=True), "epochs": Between(1, 8, log=True)}


def fit(
    training: Training, settings: ModelSettings, parameters: Parameters, *, creator: bool
) -> Fit:
    warm = training.warm
    creators = training.creators[warm]
    machine = FactorizationMachine(
        factors=settings.factors,
        negatives=settings.negatives,
        loss=settings.loss,
        seed=settings.seed,
        threads=training.compute.threads,
        **parameters,
    ).fit(
        training.cooccurrences[warm][:, warm],
        creators[:, creators.count_nonzero(axis=0) > 0] if creator else None,
        lambda epoch, loss: progress(f"Epoch {epoch}: loss {loss:.4f}"),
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
