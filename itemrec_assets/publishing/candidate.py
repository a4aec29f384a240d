"""The model that is offered for publishing: trained on all events, with what a split taught."""

import logging
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from itemrec_assets.features.audio.encoder import save_encoders
from itemrec_assets.interactions.training import Training
from itemrec_assets.models.audio.listening import learn_encoders, with_audio
from itemrec_assets.models.audio.newcomers import with_newcomers
from itemrec_assets.models.itemx import resume
from itemrec_assets.models.lists import Lists
from itemrec_assets.models.ranking.memory import spare_room
from itemrec_assets.models.ranking.ranker import Ranker
from itemrec_assets.models.ranking.served import published_lists
from itemrec_assets.models.similarity import Embedding, Tracks
from itemrec_assets.project.errors import HeldBack
from itemrec_assets.project.memory import hand_back
from itemrec_assets.project.settings import ModelSettings

logger = logging.getLogger(__name__)

LESSONS = "lessons.json"
MOST_GROWTH = 1.5  # a log that has grown or shrunk by a larger factor is learned afresh


class Lessons(BaseModel):
    """What a model was tuned to, and on what. A warm start carries it over unchanged."""

    parameters: dict[str, Any]
    split: date | None
    """The split that the parameters and the ranker come from, if there was one."""
    basis: dict[str, str]
    """Versions of the settings, the code, the side information and the forgotten users."""
    listens: int

    @classmethod
    def read(cls, folder: Path) -> Lessons:
        return cls.model_validate_json((folder / LESSONS).read_bytes())

    def outdated_by(self, now: Lessons, retune_days: int) -> str | None:
        """Why a refresh should not start from the model that has these lessons."""
        if changed := [name for name in now.basis if self.basis.get(name) != now.basis[name]]:
            return f"{changed[0]} changed"
        if now.split and (not self.split or now.split >= self.split + timedelta(retune_days)):
            return f"the split {now.split} has more to teach"
        if not 1 / MOST_GROWTH < now.listens / self.listens < MOST_GROWTH:
            return "the size of the log has changed much"
        return None


@dataclass(frozen=True)
class Method:
    """How to make a model from any training set, so that the gate can repeat it on less."""

    settings: ModelSettings
    lessons: Lessons
    ranker: Ranker
    start: Path | None
    """The folder of the model to resume from."""

    @classmethod
    def read(cls, folder: Path, settings: ModelSettings, start: Path | None) -> Method:
        """From what `train` kept."""
        return cls(settings, Lessons.read(folder), Ranker.load(folder), start)

    def train(
        self, training: Training, keep: Path | None = None, seeds: Tracks | None = None
    ) -> tuple[Embedding, Lists]:
        """Writes all that a later refresh needs into `keep`, if given."""
        spare_room(training, self.settings.factors)  # before the time that itemx takes
        hand_back()
        logger.info("Training itemx %s", "from the published model" if self.start else "afresh")
        embedding = resume(training, self.settings, self.lessons.parameters, self.start, keep)
        if faulty := embedding.count_not_finite():
            raise HeldBack(f"The new model is held back: {faulty:,} of its vectors are not finite.")
        encoders = learn_encoders(training, embedding, self.settings)
        embedding = with_audio(training, embedding, encoders)
        if keep:
            save_encoders(encoders, keep)
            self.ranker.save(keep)
            (keep / LESSONS).write_text(self.lessons.model_dump_json(indent=2), encoding="utf-8")
        hand_back()
        lists = published_lists(training, embedding, self.ranker, seeds)
        return embedding, with_newcomers(lists, seeds, training, embedding)
