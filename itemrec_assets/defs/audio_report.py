"""The asset that shows what audio adds on a split."""

from pathlib import Path

from itemrec_assets.defs.interactions import filtered_positives, split_of, test_pairs
from itemrec_assets.defs.models import MODELS, audio_embedding, parameters_of
from itemrec_assets.defs.stage import Facts, StageConfig, Step, stage
from itemrec_assets.evaluation.audio import (
    AudioComparison,
    Seen,
    audio_table,
    compare_audio,
    one_person_in,
)
from itemrec_assets.evaluation.audio_space import audio_space
from itemrec_assets.evaluation.charts import as_markdown
from itemrec_assets.features.audio.encoder import Encoders, load_encoders
from itemrec_assets.interactions.thinning import thinned
from itemrec_assets.models.audio.listening import (
    GROUP,
    AudioEmbedding,
    learn_encoders,
    with_audio,
    without_and_with_features,
)
from itemrec_assets.models.itemx import resume
from itemrec_assets.models.similarity import Embedding

FIGURES, PICTURE = "audio.json", "audio-space.png"


def audio_figures_of(step: Step) -> AudioComparison | None:
    file = step.read(audio_comparison) / FIGURES
    return AudioComparison.model_validate_json(file.read_bytes()) if file.exists() else None


@stage(
    group="audio",
    kinds=("numpy", "matplotlib"),
    per="split",
    deps=(filtered_positives, test_pairs, MODELS["itemx"], audio_embedding),
    settings=("model", "synthetic"),
)
def audio_comparison(step: Step, out: Path, config: StageConfig) -> Facts:
    """Listening alone against listening plus audio, and the audio space as it is learned."""
    encoders = load_encoders(step.read(audio_embedding))
    training = split_of(step).training
    people = one_person_in(training)
    if not encoders or (rows := _compared(step, encoders, people)) is None:
        return {"note": "Too few warm tracks have audio."}
    result = AudioComparison(
        rows=rows,
        features_kept=GROUP in parameters_of(step, "itemx")["features"],
        one_person_in=people,
        picture=(step.folder / PICTURE).relative_to(step.project.root).as_posix(),
    )
    (out / FIGURES).write_text(result.model_dump_json(), encoding="utf-8")
    png = audio_space(training.tracks, encoders, step.project.settings.synthetic)
    (out / PICTURE).write_bytes(png)
    return {"figures": audio_table(result), "picture": as_markdown("The audio space", png)}


def _compared(step: Step, encoders: Encoders, people: int) -> list[Seen] | None:
    """On a sample, itemx and the network are learned again, so that all have the same data."""
    split, settings = split_of(step), step.project.settings
    parameters = parameters_of(step, "itemx")
    with split.training.compute.scratch_folder() as folder:
        if people > 1:
            split = thinned(split, people, settings.positives.min_users_per_track, folder)
            itemx = resume(split.training, settings.model, parameters, None, None)
            encoders = learn_encoders(split.training, itemx, settings.model)
        else:
            itemx = Embedding.load(step.read(MODELS["itemx"]))
        if not isinstance(heard := with_audio(split.training, itemx, encoders), AudioEmbedding):
            return None
        both = without_and_with_features(split.training, itemx, settings.model, parameters)
        return compare_audio(*both, heard, split)


STAGES = (audio_comparison,)
