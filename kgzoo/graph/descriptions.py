"""A graph's names and values, as linking reads them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kgzoo.arrays import distinct_numbers, grouped, numbered_as_met, objects
from kgzoo.graph.columns import Column, by_predicate, by_row, with_columns
from kgzoo.graph.literals import PATH_JOINT
from kgzoo.text.identifiers import is_iri, is_opaque, last_part
from kgzoo.text.placeholders import says_nothing
from kgzoo.text.roles import GIVEN_NAME
from kgzoo.text.words import has_words

if TYPE_CHECKING:
    from kgzoo.graph.graph import Graph

MAX_NAME_LENGTH = 200
"""Longer text under a name's predicate is a description."""
SERIES_SHARE = 0.05
"""Identifiers are serial numbers if this share of the subjects differs only in its digits."""
_NAME = re.compile(r"label|name|title|synonym|^nom$|^nombre$|^titre$|^titel$|^bezeichnung$", re.IGNORECASE)
_NAME_PART = re.compile(r"(first|given|fore|middle|last|family|sur|vor|nach)[ _-]?name", re.IGNORECASE)
_NUMBER = re.compile(r"[\da-f]{8}[\da-f-]{8,}|\d+", re.IGNORECASE)


class Descriptions(NamedTuple):
    """Each entity's `names`, the one to show first, and its `values` by predicate."""

    names: Column
    values: Mapping[str, Column]

    def values_by_owner(self, count: int) -> Iterator[list[tuple[str, str]]]:
        """The sorted predicates and texts of each of the first `count` entities."""
        columns = {
            predicate: column.where(column.owners < count) for predicate, column in self.values.items()
        }
        return grouped(*by_row(columns), count)


def describe(graph: "Graph", literals: Mapping[str, Column]) -> Descriptions:
    """From the graph and its literals by predicate."""
    values = {
        predicate: column.respelt(list(map(str.strip, column.texts)))
        for predicate, column in literals.items()
    }
    is_subject = _subject_marks(graph, literals)
    to_leaves = graph.triples[~is_subject[graph.triples[:, 2]]] if graph.is_table else graph.triples[:0]
    readable = _readable_identifiers(graph, is_subject, to_leaves)

    # In a table, an object that nothing is said about may well be a value, so it also counts as one.
    entities, relations = graph.entities, graph.relations
    plain_leaves = [
        (entities[head], relations[relation], entities[leaf])
        for head, relation, leaf in to_leaves[np.isin(to_leaves[:, 2], list(readable))].tolist()
        if not is_iri(entities[leaf])
    ]
    values = with_columns(values, by_predicate(plain_leaves, graph.position))

    names = _stated_names(values, graph)
    is_named = np.bincount(names.owners, minlength=len(graph)) > 0
    if identifiers := Column.of_cells([cell for cell in readable.items() if not is_named[cell[0]]]):
        names, values = Column.joined([names, identifiers]), with_columns(values, {"identifier": identifiers})
    return Descriptions(names, {predicate: column for predicate, column in sorted(values.items()) if column})


def subjects_of(graph: "Graph") -> set[str]:
    """The entities that the graph says something about."""
    heads = {graph.entities[head] for head in distinct_numbers(graph.triples[:, 0]).tolist()}
    return heads | {statement[0] for statement in chain(graph.literals, graph.types)}


def _subject_marks(graph: "Graph", literals: Mapping[str, Column]) -> np.ndarray:
    """[N] marks on the `subjects_of` the graph, from its literals by predicate."""
    marks = np.zeros(len(graph), bool)
    marks[[graph.position[entity] for entity, _ in graph.types]] = True
    for subjects in (graph.triples[:, 0], *(column.owners for column in literals.values())):
        marks[subjects] = True
    return marks


@cache
def name_role(predicate: str) -> str:
    """A label behind a blank node names its owner only if the way there says so, as a synonym's does."""
    first_step = last_part(predicate.partition(PATH_JOINT)[0].strip("<>"))
    if _NAME_PART.search(first_step):
        return "part"
    return "name" if _NAME.search(first_step) else "value"


def role_of(predicate: str, roles: Mapping[str, str]) -> str:
    """The role that a graph's `name_roles` give the predicate, else the one that its own words do."""
    return roles.get(predicate) or name_role(predicate)


def _stated_names(values: Mapping[str, Column], graph: "Graph") -> Column:
    """The joined parts come first, and a name stated directly comes before one behind a blank node."""
    roles, given = (
        graph.name_roles,
        {name for name, style in graph.styles.items() if style.role == GIVEN_NAME},
    )
    given_first = sorted(values, key=lambda predicate: (predicate not in given, predicate))
    parts = [values[predicate] for predicate in given_first if role_of(predicate, roles) == "part"]
    parts = [part.having(not says_nothing(text) for text in part.texts) for part in parts]
    kinds = [_joined_parts(parts, len(graph))] if parts else []
    for is_behind in (False, True):
        whole = [
            predicate
            for predicate in values
            if role_of(predicate, roles) == "name" and (PATH_JOINT in predicate) == is_behind
        ]
        kinds += [Column.joined([values[predicate] for predicate in whole]).tidy()] if whole else []
    names = kinds[0] if len(kinds) == 1 else Column.joined(kinds)
    return names.having(len(name) <= MAX_NAME_LENGTH and has_words(name) for name in names.texts)


def _joined_parts(parts: Sequence[Column], count: int) -> Column:
    owners = np.concatenate([column.owners for column in parts])
    texts, order = np.concatenate([column.cells for column in parts]), np.argsort(owners, kind="stable")
    return Column.of(np.arange(count), list(map(" ".join, grouped(owners[order], texts[order], count))))


def _readable_identifiers(graph: "Graph", is_subject: np.ndarray, to_leaves: np.ndarray) -> dict[int, str]:
    """The text of those identifiers that are not serial numbers, which agree between graphs by chance."""
    texts = [
        last_part(entity.strip("<>")) if is_iri(entity) or not graph.is_table else entity
        for entity in graph.entities
    ]
    shapes, _ = numbered_as_met(map(partial(_NUMBER.sub, "0"), graph.entities))
    is_numbered = np.fromiter(map(_NUMBER.search, texts), bool, len(texts))
    series = np.bincount(shapes[is_subject & is_numbered], minlength=len(graph))
    is_code = series[shapes] >= max(2, SERIES_SHARE * is_subject.sum())
    with_opaque = is_code.copy()
    with_opaque[~is_code] = list(map(is_opaque, objects(texts)[~is_code]))
    if (with_opaque & is_subject).sum() > is_subject.sum() / 2:
        is_code = with_opaque

    # A code of a kind that the graph never describes belongs to the outside world: a year, an ISBN, an IRI.
    is_own_code = is_code & np.isin(shapes, shapes[is_subject])
    if not is_own_code.all():
        is_own_code[_numbers_used_as_values(graph, to_leaves)] = False
    return {
        entity: texts[entity] for entity in np.flatnonzero(~is_own_code).tolist() if has_words(texts[entity])
    }


def _numbers_used_as_values(graph: "Graph", to_leaves: np.ndarray) -> list[int]:
    """The numbers that a predicate leads to if it leads to leaves alone."""
    edges, leaves = (
        np.bincount(triples[:, 1], minlength=len(graph.relations)) for triples in (graph.triples, to_leaves)
    )
    ends = distinct_numbers(to_leaves[(edges == leaves)[to_leaves[:, 1]], 2])
    return [leaf for leaf in ends.tolist() if graph.entities[leaf].isdigit()]


def namespace(iri: str) -> str:
    """All but the last part."""
    stem = iri.rstrip("/#")
    return stem[: max(stem.rfind("/"), stem.rfind("#")) + 1]


def foreign_entities(graph: "Graph") -> set[str]:
    """The IRIs from sites about whose things the graph says nothing, such as an authority file's."""
    iris = [entity for entity in graph.entities if is_iri(entity)]
    sites = set(map(_site, subjects_of(graph))) if iris else set()
    return {iri for iri in iris if _site(iri) not in sites}


def _site(iri: str) -> str:
    return iri.partition("://")[2].partition("/")[0]
