"""What to call each entity. A nameless one is called after what it belongs to."""

import numpy as np

from kgzoo.graph.graph import Graph, literal_columns
from kgzoo.graph.titles import inverse_title, plain_title
from kgzoo.text.identifiers import is_iri, last_part

HOPS = 3
"""A named entity that lies further away says little."""
LONGEST = 160
"""Characters of a label."""
VALUES_SHOWN = 3
"""Of an entity that is described by its own values."""


def labels_of(graph: Graph) -> list[str]:
    """By the entities' positions."""
    labels = [graph.names.get(entity, [""])[0] for entity in graph.entities]
    kinds = {entity: plain_title(kind) for entity, kind in graph.types}
    # A name that is only an identifier's end, such as a vocabulary's "d", would describe nobody.
    has_literals = np.full(len(graph), not graph.literals)
    for column in literal_columns(graph).values():
        has_literals[column.owners] = True
    # In the second round, what only its own values describe can be an owner too.
    for is_last_round in (False, True):
        is_nameless = np.array([not label for label in labels], bool)
        owners, roles, is_shared = _nearest_owners(graph, has_literals & ~is_nameless, is_nameless)
        for place in np.flatnonzero(is_nameless).tolist():
            entity = graph.entities[place]
            kind = kinds.get(entity) or roles[place]
            values = ", ".join(text for _, text in graph.values.get(entity, ())[:VALUES_SHOWN])
            if owners[place] >= 0:
                others = " and others" if is_shared[place] else ""
                labels[place] = _joined(f"{kind} of {labels[owners[place]]}{others}", values)
            elif values or is_last_round:
                labels[place] = _joined(kind, values or (is_iri(entity) and last_part(entity)) or entity)
    return [label if len(label) <= LONGEST else f"{label[: LONGEST - 1]}…" for label in labels]


def _joined(description: str, details: str) -> str:
    return ": ".join(filter(None, [description, details]))


def _nearest_owners(
    graph: Graph, can_own: np.ndarray, is_nameless: np.ndarray
) -> tuple[np.ndarray, list[str], np.ndarray]:
    """For each entity: the named one that it belongs to or −1, what that calls it, and whether others do too.

    Of several equally near, it is the one with the fewest edges of that kind, since a hub owns nobody.
    What several entities share, such as a composer, does not pass its owner on.
    """
    heads, kinds, tails = graph.triples.T
    count = len(graph.relations)
    givers, takers, ways = np.r_[heads, tails], np.r_[tails, heads], np.r_[kinds, kinds + count]
    _, group, sizes = np.unique(givers * 2 * count + ways, return_inverse=True, return_counts=True)
    own_sizes = np.roll(sizes[group], len(heads))
    is_shared = np.zeros(len(graph), bool)
    crowd = np.where(can_own, 1.0, np.inf)
    owners, roles = np.where(can_own, np.arange(len(graph)), -1), np.full(len(graph), -1)
    for _ in range(HOPS):
        # An edge that is followed backwards counts a little more, so that a part is named after its whole.
        offers = crowd[givers] * sizes[group] * np.where(ways < count, 1.5, 2)
        better = np.flatnonzero((offers < crowd[takers]) & is_nameless[takers] & ~is_shared[givers])
        worst_first = better[np.argsort(-offers[better], kind="stable")]
        taker = takers[worst_first]
        is_shared[taker] = own_sizes[worst_first] > 1
        crowd[taker], owners[taker], roles[taker] = (
            offers[worst_first],
            owners[givers[worst_first]],
            ways[worst_first],
        )
    titles = [plain_title(relation) for relation in graph.relations]
    titles = [
        title.removeprefix("has ").removesuffix(" of") for title in [*titles, *map(inverse_title, titles)]
    ]
    return owners, [titles[role] if role >= 0 else "" for role in roles.tolist()], is_shared
