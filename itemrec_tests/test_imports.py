"""Imports flow one way."""

import ast
from pathlib import Path

import pytest

import itemrec_assets

ROOT = Path(itemrec_assets.__file__).parent
ORDER = [
    "project",
    "demo",
    "ingest",
    "interactions",
    "features",
    "models",
    "evaluation",
    "knowledge",
    "serving",
    "publishing",
    "defs",
    "cli",
]
TRAINERS = {"interactions", "features", "models", "evaluation"}


def imports_of(package):
    for file in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


def packages_used_by(package):
    return {
        name.split(".")[1] for name in imports_of(package) if name.startswith("itemrec_assets.")
    }


def test_every_package_has_its_place():
    assert {file.parent.name for file in ROOT.glob("*/__init__.py")} == set(ORDER)


@pytest.mark.parametrize("package", ORDER)
def test_a_package_imports_only_those_before_it(package):
    assert packages_used_by(package) <= set(ORDER[: ORDER.index(package) + 1])


def test_serving_imports_no_trainer():
    """It does hear a file, with the audio features and the trained network."""
    names = (name.split(".") for name in imports_of("serving") if ".features.audio." not in name)
    assert not {name[1] for name in names if name[0] == "itemrec_assets"} & TRAINERS


def test_only_defs_imports_dagster():
    assert [p for p in ORDER if any(n.startswith("dagster") for n in imports_of(p))] == ["defs"]
