"""Forgetting a user: out of the warehouse and personal lists now, and of the model next time."""

from pathlib import Path

import polars as pl

from itemrec_assets.ingest.sources import read_sources
from itemrec_assets.models.recipes import RECIPES
from itemrec_assets.project.files import remove_folder, replacing_file
from itemrec_assets.project.layout import Project
from itemrec_assets.serving.histories import forget_history
from itemrec_assets.serving.versions import Published


def forget(project: Project, user_id: str) -> bool:
    """Returns whether anything was stored of them. Their own files are never changed.

    The record comes first. It makes every table that they are in stale, so that the next run
    finishes the work if this is cut short.
    """
    published = Published(project.published)
    found = forget_history(published, user_id)  # at once, even while a run holds the lock
    with project.locked():
        project.add_forgotten(user_id)
        found |= forget_history(published, user_id)
        for table in list(project.warehouse.rglob("*.parquet")):
            if not table.is_relative_to(project.source_cache):
                found |= _erase(table, user_id)
        for name in (name for name, recipe in RECIPES.items() if found and recipe.keeps_histories):
            remove_folder(project.warehouse / name)
        cache, compute = project.source_cache, project.compute
        read_sources(project.settings, project.root, cache, compute, project.forgotten)
    return found


def _erase(table: Path, user_id: str) -> bool:
    rows, theirs = pl.scan_parquet(table, glob=False), pl.col("user_id") == user_id
    if "user_id" not in rows.collect_schema() or rows.filter(theirs).head(1).collect().is_empty():
        return False
    with replacing_file(table) as draft:
        rows.remove(theirs).sink_parquet(draft)
    return True
