"""The entities of the classes that `--type` names."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from kgzoo.errors import KgzooError, unknown
from kgzoo.graph.graph import Graph, spelt_edges
from kgzoo.text.identifiers import last_part
from kgzoo.text.words import composed


def members(wanted: Sequence[str], graphs: Sequence[Graph]) -> np.ndarray:
    """[N] marks for those classes and their subclasses. A graph that has none of them is not limited."""
    if not wanted:
        return np.ones(sum(map(len, graphs)), bool)
    marks, all_classes = [], set()
    for graph in graphs:
        subclasses = _subclasses(graph)
        classes = {kind for _, kind in graph.types} | set(subclasses)
        all_classes |= classes
        chosen = [kind for kind in classes if any(_stands_for(given, kind) for given in wanted)]
        for kind in chosen:
            chosen += subclasses.pop(kind, [])
        kinds = set(chosen)
        inside = {entity for entity, kind in graph.types if kind in kinds}
        marks += [not chosen or entity in inside for entity in graph.entities]
    if not all_classes:
        raise KgzooError("No graph states a type, so --type selects nothing. Leave it out.")
    for given in wanted:
        if not any(_stands_for(given, kind) for kind in all_classes):
            raise unknown("type", given, sorted(set(map(last_part, all_classes))), limit=20)
    return np.array(marks, bool)


def _subclasses(graph: Graph) -> dict[str, list[str]]:
    children = defaultdict(list)
    for child, predicate, parent in spelt_edges(graph):
        if predicate.endswith("subClassOf"):
            children[parent].append(child)
    return children


def _stands_for(given: str, kind: str) -> bool:
    """A class may be given by its last part alone."""
    is_short = "/" not in given and "#" not in given
    given, kind = composed(given), composed(kind)
    return given == kind or (is_short and last_part(given) == last_part(kind))
