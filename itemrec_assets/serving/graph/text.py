"""A panel as plain text, in which names and descriptions cannot steer a terminal."""

import textwrap
from collections.abc import Iterable, Sequence

from itemrec_assets.serving.formats import one_line
from itemrec_assets.serving.graph.panel import Doubt, Panel

WIDTH = 96
DATES = {"person": ("born", "died"), "group": ("formed", "disbanded")}


def panel_text(panel: Panel, listened: bool) -> str:
    """With no log, nothing was `listened` to, and likeness goes by sound."""
    verbs = DATES.get(panel.kind, ("dated", "ended"))
    dates = (f"{v} {d}" for v, d in zip(verbs, (panel.began, panel.ended), strict=True) if d)
    facts = {
        "members": panel.members,
        "origin": panel.origin,
        "labels": panel.labels,
        "awards": panel.awards,
        "genres": panel.genres,
        **panel.related,
    }
    own = panel.id.startswith("artist:")
    blocks = [
        [one_line(panel.name), ", ".join([panel.kind, *dates])],
        _wrapped(panel.description or "", ""),
        [
            line
            for heading, names in facts.items()
            if names
            for line in _wrapped(f"{heading.capitalize()}: {'; '.join(names)}", "  ")
        ],
        _listed("Top songs", (h.title or h.track_id if own else h.label for h in panel.top_songs)),
        _listed("Albums", (f"{(a.date or '')[:4]:4}  {a.name}" for a in panel.albums)),
        _listed(
            "Listeners also like" if listened else "Sounds like",
            (h.artist or h.label if own else h.label for h in panel.listeners_also_like),
        ),
        _listed("Others of this name (see `itemrec about --unsettled`)", panel.namesakes),
        _wrapped(f"Sources: {panel.sources}", "  "),
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def doubts_text(doubts: Sequence[Doubt]) -> str:
    if not doubts:
        return "Every name is settled.\n"
    lines = []
    for doubt in doubts:
        lines += _listed(f"{doubt.name} ({doubt.kind}): {doubt.problem}.", doubt.candidates)
    advice = 'To settle a name, add "ID" = "what it is" to knowledge.settle in itemrec.toml.'
    return "\n".join([*lines, advice]) + "\n"


def _wrapped(text: str, indent: str) -> list[str]:
    return textwrap.wrap(one_line(text), WIDTH, subsequent_indent=indent)


def _listed(heading: str, items: Iterable[str]) -> list[str]:
    lines = [f"  {one_line(item)}" for item in items]
    return [one_line(heading), *lines] if lines else []
