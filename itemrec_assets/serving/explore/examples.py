"""The graph's short forms, each with some values that find music in this catalogue."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from itemrec_assets.serving.arrays import best_first
from itemrec_assets.serving.graph.forms import FORMS, YEARS
from itemrec_assets.serving.graph.playlists import playlist
from itemrec_assets.serving.model import Model
from itemrec_assets.serving.resolve import NotFound
from itemrec_assets.serving.rules import Rules

NAMES = 4
NAMES_FROM = 300  # tracks
SPANS = ("1960..1969", "1970..1979", "1990..1999", "2010..")
ROLE_OF_FORM = {
    "member": "member",
    "written_by": "writer",
    "produced_by": "producer",
    "label": "label",
    "genre": "genre",
    "origin": "place",
}


@dataclass
class Example:
    name: str
    takes: str
    values: list[str]


def examples(model: Model) -> list[Example]:
    names = _common_names(model)

    def values(form: str) -> list[str]:
        if FORMS[form].takes == YEARS:
            return [span for span in SPANS if _finds_music(model, form, span)]
        return names.get(ROLE_OF_FORM.get(form, ""), [])

    return [Example(name, form.takes, values(name)) for name, form in FORMS.items()]


def _finds_music(model: Model, form: str, value: str) -> bool:
    try:
        return bool(playlist(model, None, {form: value}, (), 1, Rules()))
    except NotFound:
        return False


def _common_names(model: Model) -> dict[str, list[str]]:
    """For each role, the names that the most listened tracks have most often."""
    known = np.flatnonzero(model.music & (np.diff(model.facts.offsets) > 0))
    tracks = known[best_first(model.popularity[known], NAMES_FROM)].tolist()
    counts = Counter(fact for track in tracks for fact in model.facts[track].tolist())
    names: dict[str, list[str]] = {}
    for fact, _ in counts.most_common():
        role, _, name = model.fact_names[fact].partition(":")
        names.setdefault(role, []).append(name)
    return {role: list(dict.fromkeys(some))[:NAMES] for role, some in names.items()}
