"""Tables of subject, predicate and object, and which of their predicates hold values."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from kgzoo.errors import KgzooError
from kgzoo.formats.dialects import Row
from kgzoo.graph.descriptions import name_role
from kgzoo.text.identifiers import is_iri, is_opaque

_KIND = "(id|iri|uri|entity|type|value|name)?"
COLUMNS = {
    "subject": rf"(s|h|subj|subject|head|source|src|from|start|entity1?|node1|id){_KIND}",
    "predicate": rf"(p|r|pred|predicate|rel|relation|relationship|property|attribute|edge|type|label){_KIND}",
    "object": rf"(o|t|obj|object|tail|target|dst|to|end|value|entity2|node2){_KIND}",
}
TYPE = re.compile(r"(.*[/#:])?(type|a|is_?a|instance[ _]?of|P31)>?", re.IGNORECASE)
MOSTLY = 0.9
"""This share of a predicate's objects decides what it holds."""
SAMPLED = 1000
"""Enough subjects, or objects of one predicate, to tell what they look like."""
_PLAINLY_A_VALUE = re.compile(
    r"[-+(]?\d[\d\W]*(T[\d:.+Z-]+)?|\S+@\S+\.\w+|(\S+\s+){7}.*|\".*\"\S*", re.DOTALL
)
"""A number, date, mail address, sentence or quoted literal."""
_SERIAL = re.compile(r"[^\W\d]+[\W_]?\d+")

Triple = tuple[str, str, str]


def checked_triples(place: str, rows: Iterable[Row]) -> Iterator[Triple]:
    """`place` and a row's number say where that row is."""
    for number, (subject, predicate, thing) in rows:
        if not (subject and predicate):
            raise KgzooError(f"{place} {number}: the subject or the predicate is empty. Fill it in.")
        yield subject, predicate, thing


def find_value_predicates(triples: Iterable[Triple], entities: Collection[str]) -> set[str]:
    """The predicates whose objects are never subjects, nor among the known `entities`, and look like values.

    Where the subjects are readable names, so may the objects be, and only a plain value counts. Where they
    are codes, or have names of their own, any text does.
    """
    objects: dict[str, set[str]] = defaultdict(set)
    subjects, named = set(), set()
    for subject, predicate, thing in triples:
        subjects.add(subject)
        if thing:
            objects[predicate].add(thing)
            if name_role(predicate) != "value":
                named.add(subject)
    sample = _sample(subjects)
    shapes = set(map(_shape, sample))
    have_names = len(named) > len(subjects) / 2
    are_handles = have_names or _mostly(sample, lambda subject: is_iri(subject) or is_opaque(subject))

    def is_value(thing: str) -> bool:
        if is_iri(thing) or _SERIAL.fullmatch(thing):
            return False
        if _shape(thing) in shapes:
            return have_names and thing.isdigit()
        return are_handles or bool(_PLAINLY_A_VALUE.fullmatch(thing))

    def holds_values(predicate: str, things: set[str]) -> bool:
        if not things.isdisjoint(entities):
            return False
        if name_role(predicate) != "value" and have_names:
            # A name may happen to be spelt as an identifier is.
            return len(things & subjects) <= len(things) / 2 and not _mostly(_sample(things), is_iri)
        return things.isdisjoint(subjects) and _mostly(_sample(things), is_value)

    return {predicate for predicate, things in objects.items() if holds_values(predicate, things)}


def _shape(text: str) -> str:
    return re.sub(r"\d+", "0", text)


def _sample(texts: set[str]) -> list[str]:
    return sorted(texts)[:: 1 + len(texts) // SAMPLED]


def _mostly(texts: Sequence[str], test: Callable[[str], bool]) -> bool:
    return sum(map(test, texts)) >= MOSTLY * len(texts)
