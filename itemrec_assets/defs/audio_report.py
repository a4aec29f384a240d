"""The asset that shows what audio adds on a split."""

from pathlib import Path

from itemrec_assets.defs.interactions import filtered_positives, split_of, test_pairs
from itemrec_assets.defs.models import MODELS, audio_embedding, parameters_of, similarity_of
from itemrec_assets.defs.stage import Facts, StageConfig, Step, stage
from itemrec_assets.evaluation.audio import AudioComparison, audio_table, compare_audio
from itemrec_assets.evaluation.audio_space import audio_space
from itemrec_assets.evaluation.charts import as_markdown
from itemrec_assets.features.audio.encoder import load_encoders
from itemrec_assets.models.audio.listening import GROUP, AudioEmbedding, without_and_with_features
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
    if not encoders or not isinstance(heard := similarity_of(step, "itemx"), AudioEmbedding):
        return {"note": "Too few warm tracks have audio."}
    split, settings = split_of(step), step.project.settings
    plain = Embedding.load(step.read(MODELS["itemx"]))
    parameters = parameters_of(step, "itemx")
    alone, featured = without_and_with_features(split.training, plain, settings.model, parameters)
    result = AudioComparison(
        rows=compare_audio(alone, featured, heard, split),
        features_kept=GROUP in parameters["features"],
        picture=(step.folder / PICTURE).relative_to(step.project.root).as_posix(),
    )
    (out / FIGURES).write_text(result.model_dump_json(), encoding="utf-8")
    (out / PICTURE).write_bytes(
        png := audio_space(split.training.tracks, encoders, settings.synthetic)
    )
    return {"figures": audio_table(result), "picture": as_markdown("The audio space", png)}


STAGES = (audio_comparison,)
