"""Playlists from graph queries: SQL, short forms, or both."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches

import numpy as np

from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.serving.arrays import NONE, Numbers, keys_of
from itemrec_assets.serving.catalogue import Hit
from itemrec_assets.serving.graph.database import spellings
from itemrec_assets.serving.graph.forms import FORMS, YEARS, Form
from itemrec_assets.serving.lineup import Lineup
from itemrec_assets.serving.model import Model
from itemrec_assets.serving.radio import Terms, taste
from itemrec_assets.serving.resolve import Candidate, NotFound
from itemrec_assets.serving.rules import Rules, year_range
from itemrec_assets.serving.scan import descending

ORDERED = re.compile(r"\border\s+by\b", re.IGNORECASE)
SUGGESTED_FROM = 20_000


def playlist(
    model: Model, sql: str | None, forms: Mapping[str, str | int], like: Terms, n: int, rules: Rules
) -> list[Hit]:
    """What passes every query: nearest to `like`, else in the SQL's order, else by listeners."""
    if not sql and not forms:
        raise ItemrecError("A playlist needs a query: SQL, or a short form such as member_died.")
    reasons = [_by_form(model, FORMS[name], str(value)) for name, value in forms.items()]
    tracks = _by_sql(model, sql) if sql else np.array(sorted(reasons[0]), np.int64)
    for found in reasons:
        tracks = tracks[np.isin(tracks, np.fromiter(found, np.int64))]
    tracks = tracks[rules.allowed(model)[tracks]]
    if like:
        scores = model.cosines(tracks, taste(model, like)[0])
    elif sql and ORDERED.search(sql):
        scores = 1 / np.arange(1, len(tracks) + 1)
    else:
        scores = model.popularity[tracks]
    lineup = Lineup(model.catalogue, rules.caps).fill(descending(tracks, scores), n)
    hits = lineup.hits()
    for hit, track in zip(hits, lineup.tracks, strict=True):
        hit.reason = "; ".join(found[track] for found in reasons) or None
    return hits


def tracks_held_by(model: Model, entities: Sequence[str]) -> list[Numbers]:
    """For each entity, the catalogue's tracks that are it, on it, or by it."""
    artists = model.catalogue.artists
    numbers = artists.keys.rows(keys_of(id.removeprefix("artist:") for id in entities)).tolist()
    return [
        artists.tracks[n] if n != NONE and id.startswith("artist:") else _by_edges(model, id)
        for id, n in zip(entities, numbers, strict=True)
    ]


def _by_edges(model: Model, entity: str) -> Numbers:
    rows = model.graph.rows(
        """SELECT :id UNION SELECT subject FROM edges WHERE object = :id AND relation = 'track_of'
        UNION SELECT object FROM edges WHERE subject = :id AND relation = 'performed'""",
        {"id": entity},
    )
    ids = (id.removeprefix("track:") for (id,) in rows if id.startswith("track:"))
    return model.catalogue.tracks(ids)


def _by_sql(model: Model, sql: str) -> Numbers:
    ids = model.graph.track_ids(sql)
    tracks = model.catalogue.tracks(ids)
    if not len(tracks):  # the query may have selected entities
        tracks = model.catalogue.tracks(id.removeprefix("track:") for id in ids)
    if ids and not len(tracks):
        raise ItemrecError(f"The query gives {ids[0]!r}, which is no track. Select a track_id.")
    return tracks


def _by_form(model: Model, form: Form, value: str) -> dict[int, str]:
    """Each track that the form finds, with the reason."""
    if form.takes == YEARS:
        rows = model.graph.rows(
            form.sql, dict(zip(("first", "last"), year_range(value), strict=True))
        )
        if not rows and not model.graph.rows(form.sql + " LIMIT 1", {"first": 0, "last": 9999}):
            raise NotFound("The graph has no such dates, in any year. Add some to knowledge.paths.")
    else:
        keys = dict(zip(("key", "longer", "shorter"), spellings(value), strict=True))
        if not (rows := model.graph.rows(form.sql, keys)):
            raise _not_found(model, form, value)
    found: dict[int, str] = {}
    reasons = dict(sorted(map(tuple, rows), reverse=True))
    for tracks, reason in zip(tracks_held_by(model, list(reasons)), reasons.values(), strict=True):
        found.update(dict.fromkeys(tracks.tolist(), reason))
    return found


def _not_found(model: Model, form: Form, name: str) -> NotFound:
    rows = model.graph.rows(
        """SELECT DISTINCT x.name FROM edges e JOIN entities x ON x.id IN (e.subject, e.object)
        WHERE e.relation = ? AND x.kind NOT IN ('track', 'album') LIMIT ?""",
        (form.relation, SUGGESTED_FROM),
    )
    if not rows:
        return NotFound(f"The graph has no {form.relation!r} facts. Add some to knowledge.paths.")
    names = {known.lower(): known for (known,) in rows}
    near = [Candidate(names[n], "in the graph") for n in get_close_matches(name.lower(), names)]
    advice = "Did you mean one of these?" if near else "Check its spelling."
    return NotFound(f"No {form.relation!r} fact in the graph names {name!r}. {advice}", near)
