"""What can be read about each entity of a user's graph: its names, values and types."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache

from kgzoo.formats.facts import PATH_JOINT, Facts
from kgzoo.graph.identifiers import is_iri, is_opaque, last_part
from kgzoo.graph.words import words

MAX_NAMES, MAX_NAME_LENGTH, SERIES_SHARE = 16, 200, 0.05
_NAME = re.compile(r"label|name|title|synonym|^nom$|^nombre$|^titre$|^titel$|^bezeichnung$", re.IGNORECASE)
_NAME_PART = re.compile(r"(first|given|fore|middle|last|family|sur|vor|nach)[ _-]?name", re.IGNORECASE)
_NUMBER = re.compile(r"[\da-f]{8}[\da-f-]{8,}|\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Descriptions:
    """By identifier: sorted names, (predicate, text) values and types. Names are among the values too."""

    names: dict[str, list[str]]
    values: dict[str, list[tuple[str, str]]]
    types: dict[str, list[str]]


def describe(facts: Facts) -> Descriptions:
    values, types = defaultdict(set), defaultdict(set)
    for entity, predicate, text in facts.values:
        if text.strip():
            values[entity].add((predicate, text.strip()))
    for entity, kind in facts.types:
        types[entity].add(kind)
    subjects = facts.subjects()
    readable = _readable_identifiers(facts, subjects)
    if facts.is_table:
        # An object that nothing is said about may well be a value, so it also counts as one.
        for entity, predicate, thing in facts.edges:
            if thing not in subjects and thing in readable and not is_iri(thing):
                values[entity].add((predicate, thing))
    names = {entity: found for entity, stated in values.items() if (found := _stated_names(sorted(stated)))}
    for entity, text in readable.items():
        if entity not in names:
            names[entity] = [text]
            values[entity].add(("identifier", text))
    return Descriptions(
        names,
        {e: sorted(found) for e, found in values.items()},
        {e: sorted(found) for e, found in types.items()},
    )


@cache
def _role(predicate: str) -> str:
    """A label behind a blank node names its owner only if the way there says so, as a synonym's does."""
    step = last_part(predicate.partition(PATH_JOINT)[0].strip("<>"))
    return "part" if _NAME_PART.search(step) else "name" if _NAME.search(step) else "value"


def _stated_names(values: list[tuple[str, str]]) -> list[str]:
    # A name stated directly comes first, and is the one shown.
    whole = sorted((PATH_JOINT in p, text) for p, text in values if _role(p) == "name")
    parts = " ".join(text for predicate, text in values if _role(predicate) == "part")
    names = dict.fromkeys([parts, *(text for _, text in whole)])
    return [name for name in names if words(name) and len(name) <= MAX_NAME_LENGTH][:MAX_NAMES]


def _readable_identifiers(facts: Facts, subjects: set[str]) -> dict[str, str]:
    """The text of those identifiers that are not serial numbers, which agree between graphs by chance."""
    entities = facts.entities()
    shapes = {entity: _NUMBER.sub("0", entity) for entity in entities}
    texts = {e: last_part(e.strip("<>")) if is_iri(e) or not facts.is_table else e for e in entities}
    series = Counter(shapes[entity] for entity in subjects if _NUMBER.search(texts[entity]))
    serial = {shape for shape, count in series.items() if count >= max(2, SERIES_SHARE * len(subjects))}
    codes = {entity for entity in entities if shapes[entity] in serial}
    opaque = {entity for entity in entities if is_opaque(texts[entity])}
    if 2 * len((codes | opaque) & subjects) > len(subjects):
        codes |= opaque
    # A code of a kind that the graph never describes belongs to the outside world: a year, an ISBN, an IRI.
    own = {shapes[entity] for entity in subjects}
    outside = {entity for entity in codes - subjects if shapes[entity] not in own}
    if facts.is_table and len(codes - outside) < len(entities):
        relations = {predicate for _, predicate, thing in facts.edges if thing in subjects}
        outside |= {t for _, p, t in facts.edges if p not in relations and t in codes and t.isdigit()}
    return {entity: texts[entity] for entity in entities - (codes - outside) if words(texts[entity])}
