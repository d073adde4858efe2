"""Predicates and classes in plain words."""

import re
from collections.abc import Iterable

from kgzoo.graph.graph import Graph
from kgzoo.graph.literals import PATH_JOINT
from kgzoo.text.identifiers import is_iri, last_part

_CATALOGUE_NUMBER = re.compile(r"^(?:[A-Z]{1,3}\d+[a-z]?|UNDEFINED) (?=\D)")
"""As in CIDOC's `P102_has_title`, or OBO's `UNDEFINED_part_of`."""
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")
_PREPOSITIONS = (" at", " for", " from", " in", " on", " to", " with")
_VERB = re.compile(r"\w+[^sui]s")
"""One word that ends as "knows" and "cites" do."""
_RESTRICTIONS = {
    "subclass of, some values from": "related to",
    "subclass of, on property": "kind of relation",
}
"""The two halves of an OWL restriction, as in "part of some brain"."""


def plain_title(predicate: str) -> str:
    """A column keeps its heading. Of a path through blank nodes, a bare `label` at the end is dropped."""
    steps = [_step_title(step) for step in predicate.split(PATH_JOINT)]
    if len(steps) > 1 and steps[-1] in ("label", "value"):
        steps.pop()
    title = ", ".join(steps)
    return _RESTRICTIONS.get(title, title)


def titles_in(graph: Graph, predicates: Iterable[str]) -> dict[str, str]:
    """A column loses its table's name, and a numbered predicate such as `BFO_0000050` takes its label."""
    tables, relations = {kind for _, kind in graph.types}, set(graph.relations)
    titles = {}
    for predicate in predicates:
        table, _, heading = predicate.partition(".")
        title = plain_title(heading if heading and table in tables else predicate)
        if predicate in graph.position and any(map(str.isdigit, title)):
            title = graph.labels.get(predicate, title)
        titles[predicate] = title.removesuffix(" id") if predicate in relations else title
    return titles


def inverse_title(title: str) -> str:
    """What the other end of an edge would call it."""
    if title.endswith(" of"):
        return f"has {title.removeprefix('is ').removesuffix(' of')}"
    if title.endswith(" by"):
        return title.removeprefix("is ").removesuffix(" by")
    if title.endswith("ed"):
        return f"{title} by"
    if title.endswith(_PREPOSITIONS) or _VERB.fullmatch(title):
        return f"{title.removeprefix('is ')} it"
    return f"{title.removeprefix('has ')} of"


def _step_title(step: str) -> str:
    if step.startswith("^"):
        return inverse_title(_step_title(step[1:]))
    if not is_iri(step):
        return step.removeprefix("kgzoo:").replace("_", " ")
    spaced = _WORD_START.sub(" ", _CATALOGUE_NUMBER.sub("", last_part(step.strip("<>"))))
    plain = spaced.lower().removeprefix("has ").removeprefix("had ")
    return plain.replace("sub class", "subclass").replace("sub property", "subproperty")
