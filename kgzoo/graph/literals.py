"""The text that a graph states about its entities, and the two views that the published models read."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

GIVEN_NAME = "kgzoo:name"
"""The predicate of a name that came from outside the graph's own statements."""
LABEL_PREDICATES = ("#label", "#prefLabel", "foaf/0.1/name", "schema.org/name")
PATH_JOINT = " › "
"""Joins the steps of a predicate that leads through blank nodes."""


class Literal(NamedTuple):
    """One value of an entity.

    Args:
        entity: the identifier of its owner.
        predicate: the attribute, or the column, that it is a value of.
        text: the value as the source spells it.
        language: its language tag, if the source has one.
        datatype: the IRI of its datatype, if the source has one.

    Example:
        >>> kgzoo.Literal("Q64", "label", "Berlin", language="de").text
        'Berlin'
    """

    entity: str
    predicate: str
    text: str
    language: str = ""
    datatype: str = ""

    @property
    def is_label(self) -> bool:
        return self.predicate == GIVEN_NAME or self.predicate.endswith(LABEL_PREDICATES)


def labels_of(literals: Iterable[Literal]) -> dict[str, str]:
    """One label for each entity that has any. Of several, it is the last as RDF spells them."""

    def spelling(label: Literal) -> tuple[str, str]:
        return label.predicate, f'"{label.text}"' if label.datatype else label.text

    labels = (literal for literal in literals if literal.text and literal.is_label)
    return {label.entity: label.text for label in sorted(labels, key=spelling)}


def attributes_of(literals: Iterable[Literal]) -> dict[str, list[str]]:
    attributes = defaultdict(list)
    for literal in literals:
        if literal.predicate != GIVEN_NAME:
            attributes[literal.entity].append(literal.predicate)
    return dict(attributes)


def with_labels(literals: Iterable[Literal], labels: Mapping[str, str]) -> list[Literal]:
    """The literals with these labels alone. A stated label loses its text, and stays an attribute."""
    stated = (literal for literal in literals if literal.predicate != GIVEN_NAME)
    kept = [literal._replace(text="") if literal.is_label else literal for literal in stated]
    return kept + [Literal(entity, GIVEN_NAME, text) for entity, text in labels.items()]


def with_attributes(literals: Iterable[Literal], attributes: Mapping[str, Iterable[str]]) -> list[Literal]:
    """The labels, and these attributes without values."""
    bare = [Literal(entity, name, "") for entity, names in attributes.items() for name in names]
    return with_labels(bare, labels_of(literals))
