"""Reading and writing itemrec.toml."""

import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import ValidationError
from tomlkit.items import Table

from itemrec_assets.project.errors import ItemrecError
from itemrec_assets.project.files import replacing_file
from itemrec_assets.project.section import Section
from itemrec_assets.project.settings import FORMAT, Settings

FILE = "itemrec.toml"


def read_settings(path: Path) -> Settings:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise ItemrecError(
            f"There is no {path}. Make a project with `itemrec init DIR --events PATH` or"
            " `itemrec demo DIR`, and name it with `itemrec -C DIR`."
        ) from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise ItemrecError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    if isinstance(found := values.get("format"), int) and found > FORMAT:
        raise ItemrecError(
            f"{path.parent} was made by a newer itemrec: its format is {found}, and this release"
            f" reads up to {FORMAT}. Upgrade itemrec."
        )
    return validated(Settings, values, str(path))


def validated[S: Section](kind: type[S], values: Mapping[str, Any], origin: str) -> S:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, fault['loc']))}: "
            + ("there is no such setting" if fault["type"] == "extra_forbidden" else fault["msg"])
            for fault in error.errors()
        )
        raise ItemrecError(f"{origin}: {'; '.join(faults)}.") from None


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """From `section.key=value` to nested tables. A list or a quoted value is read as TOML."""
    values: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, value = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise ItemrecError(f"--set {assignment}: write it as KEY=VALUE.")
        try:
            is_toml = value.startswith(("[", "{", '"'))
            parsed: Any = tomllib.loads(f"value = {value}")["value"] if is_toml else value
        except tomllib.TOMLDecodeError as error:
            raise ItemrecError(f"--set {assignment}: {error}.") from None
        for name in reversed(key.split(".", 2)):
            parsed = {name: parsed}
        values = merged(values, parsed)
    return values


def merged(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in over.items():
        both_tables = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = merged(base[key], value) if both_tables else value
    return result


def write_settings(settings: Settings, path: Path) -> None:
    """Every setting under its comment. One that is unset is there too, commented out."""
    document = tomlkit.document()
    _fill(document, settings)
    with replacing_file(path) as draft:
        draft.write_text(tomlkit.dumps(document), encoding="utf-8")


def _fill(target: Table | tomlkit.TOMLDocument, section: Section) -> None:
    plain = section.model_dump()
    tables: dict[str, Any] = {}
    for name, field in type(section).model_fields.items():
        value = getattr(section, name)
        if isinstance(value, Section):
            tables[name] = _table(value)
        elif value and isinstance(value, tuple) and isinstance(value[0], Section):
            tables[name] = tomlkit.aot()
            tables[name].extend(map(_table, value))
        else:
            _comment(target, field.description)
            if value is None:
                target.add(tomlkit.comment(f"{name} ="))
            else:
                target.add(name, _inline(plain[name]))
    for name, table in tables.items():
        target.add(name, table)


def _table(section: Section) -> Table:
    table = tomlkit.table()
    _comment(table, section.__doc__)
    table.add(tomlkit.nl())
    _fill(table, section)
    return table


def _inline(value: Any) -> Any:
    if not isinstance(value, Mapping):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(item) for key, item in value.items() if item is not None})
    return table


def _comment(target: Table | tomlkit.TOMLDocument, words: str | None) -> None:
    for line in filter(None, map(str.strip, (words or "").splitlines())):
        target.add(tomlkit.comment(line))
