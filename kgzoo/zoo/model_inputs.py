"""What the published models read of a pair's literals: one name for each entity, and its attributes."""

import logging
from collections import Counter

import numpy as np

from kgzoo.arrays import unique_rows
from kgzoo.errors import KgzooError
from kgzoo.graph.graph import SIDES, Side
from kgzoo.graph.pair import GraphPair
from kgzoo.text.identifiers import is_opaque, last_part

logger = logging.getLogger(__name__)

KEPT_ATTRIBUTES = 2000
"""As many as GCN-Align's release keeps."""


def main_names(pair: GraphPair) -> list[str]:
    """Each entity's label, else the end of its identifier. It is empty for a nameless entity."""
    names = []
    for side, graph in zip(SIDES, pair.graphs, strict=True):
        guessed = _from_identifiers(side, [entity for entity in graph.entities if entity not in graph.labels])
        names += [graph.labels.get(entity) or guessed[entity] for entity in graph.entities]
    return names


def frequent_attributes(pair: GraphPair) -> np.ndarray:
    """Sorted [n, 2] entities, each with one of its attributes. The most frequent attribute is 0."""
    has = {
        (int(numbers[graph.position[entity]]), name)
        for graph, numbers in zip(pair.graphs, pair.sides, strict=True)
        for entity in graph.attributes.keys() & graph.position.keys()
        for name in graph.attributes[entity]
    }
    if len({entity < len(pair.left) for entity, _ in has}) < len(SIDES):
        raise KgzooError(
            f"There are no attributes for one graph of {pair.name}, or for both. Put attr_triples_1 and "
            "attr_triples_2 in its folder, or give some with --extras. For `kgzoo align`, give "
            "graphs with values."
        )
    counts = Counter(name for _, name in has)
    kept = sorted(counts, key=lambda name: (-counts[name], name))[:KEPT_ATTRIBUTES]
    number = {name: place for place, name in enumerate(kept)}
    return unique_rows(np.array([(entity, number[name]) for entity, name in has if name in number]))


def _from_identifiers(side: Side, entities: list[str]) -> dict[str, str]:
    """Codes are dropped where they are the rule; among real names, "1984" and "U2" are names too."""
    names = {entity: last_part(entity) for entity in entities}
    opaque = [entity for entity, name in names.items() if is_opaque(name)]
    if 2 * len(opaque) > len(entities):
        logger.warning(
            "Warning: %s %s entities have only an opaque identifier, such as %s, and count as nameless. "
            "Give their names with --names.",
            f"{len(opaque):,}",
            side,
            opaque[0],
        )
        names |= dict.fromkeys(opaque, "")
    return names
