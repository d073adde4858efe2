"""Finding a store's entities by the identifiers that a user types."""

from kgzoo.errors import KgzooError
from kgzoo.formats.iris import DEFAULT_BASES
from kgzoo.graph.graph import LEFT, RIGHT, SIDES, Side
from kgzoo.linking.spelling import advice, as_known
from kgzoo.store.store import Entity, Store


def named(store: Store, side: Side) -> set[str]:
    """The side's identifiers, with those that have gone but that a decision names."""
    return set(store.column("SELECT identifier FROM entities WHERE side = ?", side))


def find(store: Store, side: Side, identifier: str) -> Entity:
    number = store.number(side, identifier)
    if number is None:
        known = store.identifiers(side)
        (identifier,) = as_known([identifier], known, DEFAULT_BASES[SIDES.index(side)])
        number = store.number(side, identifier)
        if number is None:
            raise KgzooError(f"The {side} graph has no entity {identifier!r}; {advice(identifier, known)}.")
    return store.entity(number)


def find_pair(store: Store, first: str, second: str | None) -> tuple[Entity, Entity]:
    """Without a `second`, the `first` may be of either side, and is paired with its best candidate."""
    if second is not None:
        return find(store, LEFT, first), find(store, RIGHT, second)
    is_right = store.number(LEFT, first) is None and store.number(RIGHT, first) is not None
    entity = find(store, RIGHT if is_right else LEFT, first)
    for left, right, _ in [*store.candidates_of(entity, 1), *store.rejected(entity)]:
        return left, right
    if not entity.is_present:
        raise KgzooError(f"{first} is not in the data any more. The store keeps the decisions about it.")
    raise KgzooError(f"{first} has no candidate: it shares no text or matched neighbour with an open entity.")
