"""Reads RDF: Turtle, N-Triples and their forms with named graphs."""

from typing import IO
from urllib.parse import unquote

from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, parse

from itemrec_assets.knowledge.statements import Record, Statements, short_id
from itemrec_assets.knowledge.vocabulary import ATTRIBUTES, CAREER, last_part, term
from itemrec_assets.project.errors import ItemrecError

FORMATS = {
    ".ttl": RdfFormat.TURTLE,
    ".nt": RdfFormat.N_TRIPLES,
    ".nq": RdfFormat.N_QUADS,
    ".trig": RdfFormat.TRIG,
}
RDFS_LABEL = "http://www.w3.org/2000/01/rdf-schema#label"


def read_rdf(file: IO[str], suffix: str, path: str, source: str, into: Statements) -> None:
    reader = _Reader(source, into)
    try:
        # Lenient about IRIs and language tags, which public dumps often get slightly wrong.
        for quad in parse(file, FORMATS[suffix], base_iri="file:///", lenient=True):
            reader.read(quad.subject, quad.predicate.value, quad.object)
    except SyntaxError as error:
        raise ItemrecError(
            f"{path} is not valid {FORMATS[suffix].name}: {error.msg}. Correct it, or take it out "
            "of knowledge.paths."
        ) from None
    reader.finish()


class _Reader:
    def __init__(self, source: str, into: Statements) -> None:
        self._source, self._into = source, into
        self._blanks: dict[str, str] = {}
        self._foreign: list[tuple[Record, str, str]] = []
        self._careers: list[tuple[Record, str, str]] = []

    def read(self, subject: object, predicate: str, value: object) -> None:
        if not (
            isinstance(subject, NamedNode | BlankNode) and self._read(subject, predicate, value)
        ):
            self._into.unread[self._source, last_part(predicate)] += 1

    def finish(self) -> None:
        """Other languages fill what English left empty, and only a group's career is its life."""
        for record, attribute, text in self._foreign:
            record.tell(attribute, text)
        for record, attribute, text in self._careers:
            if record.kind == "group":
                record.tell(attribute, text)

    def _read(self, subject: NamedNode | BlankNode, predicate: str, value: object) -> bool:
        record = self._into.record(self._id(subject), self._source)
        attribute = "name" if predicate == RDFS_LABEL else ATTRIBUTES.get(term(predicate))
        if isinstance(value, Literal):
            return self._literal(record, predicate, attribute, value)
        if not isinstance(value, NamedNode | BlankNode):
            return False
        if attribute in ("kind", "same_as"):
            return record.tell(attribute, value.value)
        predicate = "based_in" if attribute == "country" else predicate
        self._into.relate(record.id, predicate, self._id(value))
        return True

    def _literal(
        self, record: Record, predicate: str, attribute: str | None, value: Literal
    ) -> bool:
        if not (text := value.value.strip()):
            return True
        if attribute is None:
            if term(predicate) == "label" and not record.name:
                return record.tell("name", text)
            return self._into.relate_to_name(record, predicate, text)
        if term(predicate) in CAREER:
            self._careers.append((record, attribute, text))
        elif (value.language or "en").partition("-")[0] != "en":
            self._foreign.append((record, attribute, text))
        else:
            return record.tell(attribute, text)
        return True

    def _id(self, node: NamedNode | BlankNode) -> str:
        if isinstance(node, BlankNode):
            # The parser's own labels are random, and the same file must give the same graph.
            id = self._blanks.setdefault(node.value, f"{self._source}#{len(self._blanks)}")
            return self._into.mention(id, "", self._source)
        id = short_id(node.value)
        if id not in self._into.mentioned:
            self._into.mention(id, _name_in(id), self._source)
        return id


def _name_in(iri: str) -> str:
    """ ".../Pink_Floyd" is "Pink Floyd". DBpedia calls a part of a page "Page__Name__1"."""
    parts = unquote(iri.rstrip("/").rpartition("/")[2].rpartition("#")[2]).split("__")
    return (parts[-2] if len(parts) > 2 else parts[0]).replace("_", " ")
