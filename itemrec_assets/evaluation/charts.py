"""Charts as Markdown images, which the Dagster UI shows in an asset's metadata."""

import base64
import io
from collections.abc import Mapping, Sequence

from itemrec_assets.evaluation.comparison import Comparison
from itemrec_assets.evaluation.report import BINNED


def loss_curve(losses: Sequence[float]) -> str:
    epochs = [str(epoch) for epoch in range(1, len(losses) + 1)]
    return _lines("Training loss", "epoch", epochs, {"loss": losses})


def mpr_by_bin(comparison: Comparison) -> str:
    series = {
        name: list(figures.mpr_by_bin.values())
        for name, figures in comparison.models.items()
        if name in BINNED
    }
    title = _marked("MPR by bin (lower is better)", comparison)
    return _lines(title, "the seed's listeners, up to", list(map(str, comparison.bins)), series)


def trend(comparisons: Sequence[Comparison], figure: str) -> str:
    series = {
        name: [getattr(c.models.get(name), figure, None) for c in comparisons] for name in BINNED
    }
    title = _marked(f"{figure} across splits", comparisons[0])
    return _lines(title, "cutoff", [str(c.split) for c in comparisons], series)


def as_markdown(title: str, png: bytes) -> str:
    return f"![{title}](data:image/png;base64,{base64.b64encode(png).decode()})\n"


def _marked(title: str, comparison: Comparison) -> str:
    return f"{title}, synthetic data" if comparison.synthetic else title


def _lines(
    title: str, axis: str, ticks: Sequence[str], series: Mapping[str, Sequence[float | None]]
) -> str:
    from matplotlib.figure import Figure  # slow to load, and a run with nothing new draws nothing

    figure = Figure(figsize=(6.4, 3.4), layout="constrained")
    axes = figure.subplots()
    for name, values in series.items():
        points = [float("nan") if value is None else value for value in values]
        axes.plot(ticks, points, marker="o", markersize=4, label=name)
    axes.set(title=title, xlabel=axis, xticks=range(0, len(ticks), 1 + len(ticks) // 9))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.3)
    if len(series) > 1:
        figure.legend(loc="outside right center", frameon=False)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=110)
    return as_markdown(title, image.getvalue())
