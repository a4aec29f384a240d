"""The base of every table in itemrec.toml."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """Immutable, and strict about unknown keys. A field's docstring is its comment in the file."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)
