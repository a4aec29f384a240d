"""Everything that itemrec.toml can say."""

from datetime import date
from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from itemrec_assets.project.audio import AudioSettings
from itemrec_assets.project.knowledge import KnowledgeSettings
from itemrec_assets.project.periods import Unit
from itemrec_assets.project.section import Section
from itemrec_assets.project.sources import CatalogueSettings, EventSource, IngestSettings

FORMAT = 1


class SplitSettings(Section):
    """Time splits. A split is named by its cutoff, and tests on the one period after it."""

    period: Unit = "month"
    """day, week, month, quarter or year."""
    start: date
    """The day of the first event when the project was made. The calendar grows with the log."""
    end: date
    """The day of the last event when the project was made."""


class PositiveSettings(Section):
    """Which interactions count, and the paper's filters on them."""

    min_full_listens: PositiveInt = 2
    """Full listens that make a track a positive, where there is no like, share or addition."""
    full_listen_seconds: PositiveFloat = 120
    """A play of a track of unknown length is a full listen past this many seconds."""
    min_rating: float = 4
    """A rating of this or more is a positive."""
    min_tracks_per_user: PositiveInt = 5
    """Listeners with fewer positives are left out of training."""
    min_users_per_track: PositiveInt = 5
    """Tracks with fewer listeners are cold."""
    max_users_per_track: PositiveInt = 10_000
    """A track with more listeners is sampled down to this many."""
    listener: Literal["user", "session"] = "user"
    """user, or session: listening sessions stand in for users in the filters and the window."""
    session_gap_minutes: PositiveFloat = 30
    """A longer silence ends a session."""


class WindowSettings(Section):
    """The window that slides over each listener's positives."""

    radius: int = Field(default=5, ge=1, le=500)
    """Tracks on each side of the central one."""
    minutes: PositiveFloat | None = None
    """Set this for a window by time: it then reaches this far on each side, not `radius` tracks."""
    weights: Literal["none", "harmonic", "linear"] = "none"
    """How a pair's weight falls with its distance: none, harmonic or linear."""


class ModelSettings(Section):
    """What all the models share."""

    factors: int = Field(default=150, ge=2, le=1024)
    """The length of a track's vector."""
    negatives: int = Field(default=5, ge=1, le=64)
    """Negative samples a pair, in the paper's FM."""
    loss: Literal["logistic", "squared"] = "logistic"
    """The loss of the paper's FM: logistic or squared."""
    seed: NonNegativeInt = 0
    """Seeds every random choice. With one thread, one seed gives one model."""


class TuningSettings(Section):
    """The search for each model's settings, on validation data."""

    seconds: NonNegativeFloat = 150
    """The time budget a split, shared equally among the models. 0 keeps the defaults."""
    trials: PositiveInt = 16
    """The most settings to try for each model."""


class RefreshSettings(Section):
    """Unattended runs, and what follows each one."""

    schedule: str | None = None
    """When to run, in cron's form: "0 3 * * *" is nightly."""
    timezone: str = "UTC"
    """The schedule's time zone, such as "Europe/Berlin"."""
    on_new_files: bool = False
    """Run whenever an input file appears, changes or goes."""
    stale_after_hours: PositiveFloat = 48
    """An unattended project gets a warning when its newest event is older than this."""
    history_days: PositiveInt | None = None
    """Train on this many days before the cutoff, or before the newest event. All, if unset."""
    retune_days: NonNegativeInt = 28
    """A refresh starts from the published model until the latest split has moved on this far."""
    keep_versions: int = Field(default=5, ge=2)
    """Published versions to keep for rollback."""
    export_neighbours: str | None = None
    """A file to write the lists to after each publish. Its extension picks the format."""
    export_vectors: str | None = None
    """The same for the vectors."""
    webhook: str | None = Field(default=None, pattern=r"^https?://")
    """An address that gets a JSON POST when a run fails or its model is held back."""


class ComputeSettings(Section):
    """What a run may use of the machine."""

    threads: PositiveInt | None = None
    """All the cores, if unset."""
    memory_gb: PositiveFloat | None = None
    """What a run may hold at once. Half of the machine's or the container's memory, if unset."""
    scheduler: str | None = Field(default=None, pattern=r"^((tcp|tls)://)?[^/\s]+:\d+$")
    """A Dask scheduler, such as "tcp://127.0.0.1:8786", whose workers then do the sharded work."""


class Settings(Section):
    format: int = FORMAT
    """The version of this folder's layout. Do not edit it."""
    synthetic: bool = False
    """Marks every report as made from invented data."""
    events: tuple[EventSource, ...] = ()
    catalogue: CatalogueSettings = CatalogueSettings()
    audio: AudioSettings = AudioSettings()
    knowledge: KnowledgeSettings = KnowledgeSettings()
    ingest: IngestSettings = IngestSettings()
    splits: SplitSettings
    positives: PositiveSettings = PositiveSettings()
    window: WindowSettings = WindowSettings()
    model: ModelSettings = ModelSettings()
    tuning: TuningSettings = TuningSettings()
    refresh: RefreshSettings = RefreshSettings()
    compute: ComputeSettings = ComputeSettings()

    @property
    def input_paths(self) -> list[str]:
        """The user's logs and tables, as files, folders or globs."""
        given = self.catalogue
        tables = filter(None, (given.tracks, given.tags, given.audio_features))
        return [*(source.path for source in self.events), *tables, *self.knowledge.paths]
