"""Predicates and classes in plain words."""

import re

from kgzoo.graph.identifiers import is_iri, last_part
from kgzoo.graph.literals import PATH_JOINT

_CATALOGUE_NUMBER = re.compile(r"^(?:[A-Z]{1,3}\d+[a-z]?|UNDEFINED) (?=\D)")
"""As in CIDOC's `P102_has_title`, or OBO's `UNDEFINED_part_of`."""
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")


def plain_title(predicate: str) -> str:
    """A column keeps its heading. Of a path through blank nodes, a bare `label` at the end is dropped."""
    steps = [_step_title(step) for step in predicate.split(PATH_JOINT)]
    if len(steps) > 1 and steps[-1] in ("label", "value"):
        steps.pop()
    return ", ".join(steps)


def inverse_title(title: str) -> str:
    """What the other end of an edge would call it."""
    if title.endswith(" of"):
        return f"has {title.removeprefix('is ').removesuffix(' of')}"
    if title.endswith(" by"):
        return title.removeprefix("is ").removesuffix(" by")
    if title.endswith("ed"):
        return f"{title} by"
    return f"{title.removeprefix('has ')} of"


def _step_title(step: str) -> str:
    if step.startswith("^"):
        return inverse_title(_step_title(step[1:]))
    if not is_iri(step):
        return step.removeprefix("kgzoo:").replace("_", " ")
    spaced = _WORD_START.sub(" ", _CATALOGUE_NUMBER.sub("", last_part(step.strip("<>"))))
    return spaced.lower().replace("sub class", "subclass").replace("sub property", "subproperty")
