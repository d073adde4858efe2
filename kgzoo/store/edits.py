"""Joining and splitting clusters. An edit shows at once, and is saved as answers on pairs, which last."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations, pairwise, product

from kgzoo.errors import KgzooError
from kgzoo.formats.review_sheet import NO, YES
from kgzoo.matching.assignment import CEILING
from kgzoo.store import decisions
from kgzoo.store.decisions import Ends
from kgzoo.store.store import Entity, Placed, Store, four_decimals
from kgzoo.text.typed_values import values_agree

Answers = dict[Ends, str | None]
MOST_NOES = 400
"""Between two parts with more pairs than this, each member is told only from one of the other part."""


def join(store: Store, clusters: Collection[int], origin: str) -> int:
    """Make one of these clusters, or confirm a single one. Return its id, which is the largest one's."""
    members = [member for cluster in sorted(set(clusters)) for member in _members(store, cluster)]
    _check_limits(store, [member.entity for member in members])
    kept = min(clusters, key=lambda cluster: (-store.size_of(cluster), cluster))
    if len(members) > 1:
        answers = _taken_back(store, NO, members, members) | _chain(members)
        _save(store, answers, {member: (kept, 1.0) for member in members}, origin)
    return kept


def split(store: Store, entities: Collection[Entity], origin: str) -> int:
    """Take some members out of their cluster, together, and return the id of the new one."""
    clusters = {placed.cluster if (placed := store.placed(entity)) else None for entity in entities}
    cluster = clusters.pop() if len(clusters) == 1 else None
    members = store.members_of(cluster) if cluster else []
    leaving = [member for member in members if member.entity in entities]
    staying = [member for member in members if member.entity not in entities]
    if not (leaving and staying):
        raise KgzooError("To split a cluster, choose some of its members, and not all of them.")
    answers = _taken_back(store, YES, leaving, staying) | _apart(store, leaving, staying)
    if all(
        member.probability == 1 for member in members
    ):  # The cut must not undo what was confirmed on either side.
        answers |= _chain(leaving) | _chain(staying)
    new = take_ids(store, 1)[0]
    moves = {member: (new, member.probability) for member in leaving} | {
        member: member[1:] for member in staying
    }
    _save(store, answers, moves, origin)
    return new


def tell_apart(store: Store, first: int, second: int, origin: str) -> None:
    """Say that two clusters are different things."""
    if first == second:
        raise KgzooError("Those are in one cluster. Split it instead.")
    ours, theirs = _members(store, first), _members(store, second)
    answers = _taken_back(store, YES, ours, theirs) | _apart(store, ours, theirs)
    _save(store, answers, {member: member[1:] for member in ours + theirs}, origin)


def undo(store: Store) -> Entity | None:
    """Take back the last edit, and return an entity that it was about.

    If the sources have been clustered since, only its answers are taken back.
    """
    standing = store.rows(
        "SELECT step, origin FROM history WHERE undoes IS NULL "
        "AND step NOT IN (SELECT undoes FROM history WHERE undoes IS NOT NULL) ORDER BY step DESC LIMIT 1"
    )
    for step, origin in standing:
        store.rows("REPLACE INTO members SELECT entity, cluster, probability FROM moves WHERE step = ?", step)
        store.rows("DELETE FROM moves WHERE step = ?", step)
        if ends := decisions.undo(store, origin):
            return store.entity(ends[0])
    return None


def take_ids(store: Store, count: int) -> range:
    """Ids that no cluster has ever had."""
    last = store.fact("last_cluster") or 0
    store.state(last_cluster=last + count)
    return range(last + 1, last + count + 1)


def broken_limit(store: Store, entities: Sequence[Entity]) -> str | None:
    """Why these cannot be in one cluster, if they cannot."""
    if store.fact("settings")["clean"] and len({entity.side for entity in entities}) < len(entities):
        return "two are from one source, which --clean rules out"
    for rule, loosely in store.fact("rules").items():
        held = {tuple(entity.record.get("rules", {}).get(rule, ())) for entity in entities}
        if not all(values_agree(a, b, loosely) for a, b in combinations(held, 2)):
            return f"they differ in {rule}, which must agree"
    return None


def _check_limits(store: Store, entities: Sequence[Entity]) -> None:
    if reason := broken_limit(store, entities):
        raise KgzooError(f"These cannot be one cluster: {reason}. Split off the member that is in the way.")


def _members(store: Store, cluster: int) -> list[Placed]:
    if members := store.members_of(cluster):
        return members
    raise KgzooError(f"There is no cluster {cluster}, or not any more.")


def _chain(members: Sequence[Placed]) -> Answers:
    return dict.fromkeys(pairwise(sorted(member.entity.number for member in members)), YES)


def _apart(store: Store, ours: Sequence[Placed], theirs: Sequence[Placed]) -> Answers:
    pairs: Iterable[tuple[Placed, Placed]] = product(ours, theirs)
    if len(ours) * len(theirs) > MOST_NOES:
        pairs = [*product(ours, theirs[-1:]), *product(ours[-1:], theirs)]
    return {store.ends(a.entity.number, b.entity.number): NO for a, b in pairs}


def _taken_back(store: Store, answer: str, ours: Sequence[Placed], theirs: Sequence[Placed]) -> Answers:
    """The earlier answers of this kind between the two."""
    others, query = (
        {member.entity.number for member in theirs},
        "SELECT left, right FROM answers WHERE answer = ?",
    )
    return {
        (left, right): None
        for number in (placed.entity.number for placed in ours)
        for left, right in store.rows(f"{query} AND (left = ?2 OR right = ?2)", answer, number)
        if left + right - number in others
    }


def _save(store: Store, answers: Answers, moves: Mapping[Placed, tuple[int, float]], origin: str) -> None:
    step = decisions.write_step(store, answers, origin)
    store.for_each(
        "INSERT INTO moves VALUES (?, ?, ?, ?)", ((step, move.entity.number, *move[1:]) for move in moves)
    )
    store.for_each(
        "REPLACE INTO members VALUES (?, ?, ?)", ((move.entity.number, *moves[move]) for move in moves)
    )
    for cluster in {cluster for cluster, _ in moves.values()}:
        if store.size_of(cluster) == 1:
            alone = 1 - sum(pair.probability for pair in store.similar_to(cluster).values())
            query = "UPDATE members SET probability = ? WHERE cluster = ?"
            store.rows(query, four_decimals(CEILING * max(0, alone)), cluster)
