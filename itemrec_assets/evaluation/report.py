"""Comparisons as Markdown, for the terminal and the Dagster UI alike."""

from collections.abc import Sequence

from itemrec_assets.evaluation.audio import audio_table
from itemrec_assets.evaluation.comparison import Comparison
from itemrec_assets.evaluation.figures import Figures
from itemrec_assets.evaluation.side_information import Contribution
from itemrec_assets.evaluation.tuning import Trial
from itemrec_assets.interactions.splits import ENOUGH_PAIRS
from itemrec_assets.project.markdown import Figure, table

HEADLINE = ("mpr", "mpr_weighted", "recall_warm", "recall_all")
TRENDS = ("mpr", "recall_all")
BINNED = ("impl", "item", "itemc", "itemx", "served")
SYNTHETIC = "Synthetic data: these figures say nothing of real listeners."


def report(comparison: Comparison) -> str:
    sections = {
        f"Split {comparison.split}": caveats(comparison),
        "MPR by the seed's training count (lower is better; chance is 0.5)": by_bin(comparison),
        "Every model, with 95% intervals": headline(comparison),
        "Beyond accuracy, in the top 20": beyond_accuracy(comparison),
        "Similarity functions on itemx": functions(comparison),
        "What side information adds to itemx, on validation data": contributions(
            comparison.side_information
        ),
        "Listening alone and with audio: itemx, on seeds that have audio": (
            audio_table(comparison.audio) if comparison.audio else ""
        ),
    }
    return "\n\n".join(f"## {title}\n\n{body}" for title, body in sections.items() if body)


def caveats(comparison: Comparison) -> str:
    pairs = comparison.pairs
    lines = [SYNTHETIC] if comparison.synthetic else []
    if not comparison.enough_data:
        lines.append(
            f"Too little test data to trust these figures: {pairs.warm:,} warm pairs, where"
            f" {ENOUGH_PAIRS:,} are needed."
        )
    lines.append(
        f"{pairs.all:,} test pairs. MPR and recall_warm score the {pairs.warm / pairs.all:.0%} that"
        " are warm,\n"
        f"and recall_all the {pairs.played / pairs.all:.0%} whose partner had been played."
    )
    if comparison.seeds_scored < comparison.seeds:
        lines.append(
            f"The lists of {comparison.seeds_scored:,} of the {comparison.seeds:,} seeds were"
            " scored, so coverage is of those alone."
        )
    if comparison.ranks_sampled:
        lines.append("MPR and recall_warm are from a sample. The intervals include its error.")
    lines += [f"{name} was skipped. {reason}" for name, reason in comparison.skipped.items()]
    return "\n\n".join(lines)


def by_bin(comparison: Comparison) -> str:
    """The paper's Table 1."""
    models = {name: comparison.models[name] for name in BINNED if name in comparison.models}
    rows: list[list[object]] = [
        [Figure(edge), seeds, *(figures.mpr_by_bin[edge] for figures in models.values())]
        for edge, seeds in comparison.bins.items()
    ]
    rows.append([Figure("all"), sum(comparison.bins.values()), *(f.mpr for f in models.values())])
    return table(["bin", "count", *models], rows)


def headline(comparison: Comparison) -> str:
    rows = (
        [name, *(_with_interval(figures, figure) for figure in HEADLINE)]
        for name, figures in comparison.models.items()
    )
    return table(["model", *HEADLINE], rows)


def beyond_accuracy(comparison: Comparison) -> str:
    rows = (
        [
            name,
            f.recall_capped,
            f.recall_other_artists,
            Figure(f"{f.coverage:.1%}"),
            _mean(f.popularity),
        ]
        for name, f in comparison.models.items()
    )
    headers = [
        "model",
        "recall, 3 an artist",
        "recall, other artists",
        "coverage",
        "mean listeners",
    ]
    return table(headers, rows)


def functions(comparison: Comparison) -> str:
    biases = comparison.similarity_functions
    rows = [[name, bias.recall_all, _mean(bias.popularity)] for name, bias in biases.items()]
    return table(["function", "recall_all", "mean listeners"], rows)


def contributions(groups: Sequence[Contribution]) -> str:
    """The change that each group makes: to recall_all, to MPR, and to MPR in each bin."""
    if not groups:
        return ""
    edges = list(groups[0].present.mpr_by_bin)

    def row(group: Contribution) -> list[object]:
        present, absent = (
            [figures.recall_all or 0, figures.mpr or 0, *figures.mpr_by_bin.values()]
            for figures in (group.present, group.absent)
        )
        changes = (Figure(f"{a - b:+.4f}") for a, b in zip(present, absent, strict=True))
        return [group.group, group.kept, *changes]

    headers = ["group", "kept", "recall_all", "mpr", *(f"bin {edge}" for edge in edges)]
    return table(headers, map(row, groups))


def trials(tried: Sequence[Trial], searched: Sequence[str]) -> str:
    rows = (
        [*(t.parameters[name] for name in searched), *(getattr(t.figures, f) for f in HEADLINE)]
        for t in tried
    )
    return table([*searched, *HEADLINE], rows)


def across_splits(comparisons: Sequence[Comparison], figure: str) -> str:
    names = list(dict.fromkeys(name for c in comparisons for name in c.models if name in BINNED))
    rows = (
        [c.split, c.pairs.warm, *(getattr(c.models.get(name), figure, None) for name in names)]
        for c in comparisons
    )
    return table(["split", "warm pairs", *names], rows)


def _with_interval(figures: Figures, name: str) -> Figure | None:
    if (value := getattr(figures, name)) is None:
        return None
    low, high = figures.intervals[name]
    return Figure(f"{value:.4f} ±{(high - low) / 2:.4f}")


def _mean(value: float | None) -> Figure | None:
    return None if value is None else Figure(f"{value:,.1f}")
