"""Joining and splitting clusters.

An edit shows at once, and is saved as answers, which hold in later runs.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import combinations, product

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
        answers = _taken_back(store, NO, members, members) | _confirmed(_numbers(members))
        _save(store, answers, {member: (kept, 1.0) for member in members}, origin)
    return kept


def split(store: Store, parts: Sequence[Collection[Entity]], origin: str) -> range:
    """Take some members out of their cluster, each part into a new one, and return their ids.

    What was confirmed within a part, or among those that stay, remains confirmed.
    """
    clusters = {
        placed.cluster if (placed := store.placed(entity)) else None for part in parts for entity in part
    }
    cluster = clusters.pop() if len(clusters) == 1 else None
    members = store.members_of(cluster) if cluster else []
    leaving = [[member for member in members if member.entity in part] for part in parts]
    staying = [member for member in members if not any(member.entity in part for part in parts)]
    if not (members and (staying or len(parts) > 1)):
        raise KgzooError("To split a cluster, choose some of its members, and not all of them.")
    answers = Answers()
    for group in _confirmed_groups(store, _numbers(members)):
        if moved := [numbers for part in leaving if (numbers := group & _numbers(part))]:
            answers |= dict.fromkeys(_answered(store, YES, group))
            for numbers in (*moved, group.difference(*moved)):
                answers |= _confirmed(numbers)
    for ours, theirs in combinations([*leaving, staying], 2):
        answers |= _apart(store, ours, theirs)
    ids = take_ids(store, len(parts))
    moves = {
        member: (new, member.probability) for new, part in zip(ids, leaving, strict=True) for member in part
    }
    _save(store, answers, moves | {member: member[1:] for member in staying}, origin)
    return ids


def tell_apart(store: Store, cluster: int, others: Collection[int], origin: str) -> None:
    """Say that a cluster is another thing than each of the others."""
    if cluster in others:
        raise KgzooError("Those are in one cluster. Split it instead.")
    ours, answers = _members(store, cluster), Answers()
    moves = {member: member[1:] for member in ours}
    for theirs in (_members(store, other) for other in others):
        answers |= _taken_back(store, YES, ours, theirs) | _apart(store, ours, theirs)
        moves |= {member: member[1:] for member in theirs}
    if answers:
        _save(store, answers, moves, origin)


def rejections_between(store: Store, first: int, second: int) -> int:
    """How many answers a join of the two clusters would take back."""
    return len(_taken_back(store, NO, store.members_of(first), store.members_of(second)))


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


def _numbers(members: Iterable[Placed]) -> set[int]:
    return {member.entity.number for member in members}


def _confirmed(numbers: Collection[int]) -> Answers:
    """A confirmed group is stored as its first member, with a yes for each of the others."""
    first, *others = sorted(numbers) or [0]
    return {(first, other): YES for other in others}


def _confirmed_groups(store: Store, numbers: set[int]) -> Iterator[set[int]]:
    """Those that yeses and seeds make of these entities, with any members that have gone."""
    query = """
        SELECT left + right - ?1 FROM answers WHERE answer = 'yes' AND (left = ?1 OR right = ?1)
        UNION SELECT left + right - ?1 FROM seeds WHERE is_same AND (left = ?1 OR right = ?1)
        AND (SELECT count(DISTINCT cluster) FROM members WHERE entity IN (left, right)) = 1
    """
    unseen = set(numbers)
    while unseen:
        group, queue = {first := unseen.pop()}, [first]
        for number in queue:
            queue += (new := set(store.column(query, number)) - group)
            group |= new
        unseen -= group
        yield group


def _answered(store: Store, answer: str, numbers: Iterable[int]) -> list[Ends]:
    query = "SELECT left, right FROM answers WHERE answer = ? AND (left = ?2 OR right = ?2)"
    return [ends for number in sorted(numbers) for ends in store.rows(query, answer, number)]


def _apart(store: Store, ours: Sequence[Placed], theirs: Sequence[Placed]) -> Answers:
    pairs: Iterable[tuple[Placed, Placed]] = product(ours, theirs)
    if len(ours) * len(theirs) > MOST_NOES:
        pairs = [*product(ours, theirs[-1:]), *product(ours[-1:], theirs)]
    return {store.ends(a.entity.number, b.entity.number): NO for a, b in pairs}


def _taken_back(store: Store, answer: str, ours: Sequence[Placed], theirs: Sequence[Placed]) -> Answers:
    """The earlier answers of this kind between the two."""
    first, second = _numbers(ours), _numbers(theirs)
    found = _answered(store, answer, first)
    return {(a, b): None for a, b in found if (a in first and b in second) or (b in first and a in second)}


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
