"""Finding the entities that a user names, and saying what is wrong with those that are not found."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from pathlib import PurePath
from urllib.parse import unquote

from kgzoo.errors import KgzooError, listed, nearest_spelling
from kgzoo.formats.cluster_files import Grouping, Key, Listed, Statement
from kgzoo.formats.iris import DEFAULT_BASES, identity, to_iri
from kgzoo.graph.graph import LEFT, RIGHT, SIDES
from kgzoo.store.store import Entity, Placed, Store

logger = logging.getLogger(__name__)
Pair = tuple[str, str]
FAINTLY_ALIKE = 30
"""Even a far identifier, in percent of its characters, shows how they are spelt."""
MOSTLY = 0.5
"""Two columns are links if this share of the second one's labels are identifiers."""


def loose(identifier: str) -> str:
    return unquote(identifier).casefold().strip("<> ")


def advice(identifier: str, known: Collection[str]) -> str:
    # Leading zeros are dropped, since a spreadsheet may have done so.
    guess = nearest_spelling(identifier, known, lambda text: loose(text).lstrip("0"), FAINTLY_ALIKE)
    return f"the nearest spelling is {guess!r}" if guess else f"identifiers there look like {min(known)!r}"


def resolve(
    links: Sequence[Pair],
    known: Sequence[Collection[str]],
    source: str,
    bases: Sequence[str] = DEFAULT_BASES,
    required: bool = True,
) -> dict[Pair, Pair]:
    """Each link whose ends are both `known`, with its spelling there. Others are reported.

    If they are `required` and none is found, or the columns are swapped, that is an error.
    """
    ends = [as_known([link[n] for link in links], known[n], bases[n]) for n in range(len(SIDES))]
    spelt = list(zip(*ends, strict=True))
    found = {
        given: (a, b) for given, (a, b) in zip(links, spelt, strict=True) if a in known[0] and b in known[1]
    }
    if len(found) == len(set(links)):
        return found
    if sum(b in known[0] and a in known[1] for a, b in spelt) > len(found):
        raise swapped(source)
    problems = []
    for side, named, entities in zip(SIDES, ends, known, strict=True):
        if strangers := [end for end in named if end not in entities]:
            problems.append(
                f"{len(strangers):,} of {len(links):,} links name a {side} entity that is not in the "
                f"{side} graph, such as {strangers[0]!r}; {advice(strangers[0], entities)}."
            )
    if required and not found:
        raise KgzooError(f"In {source}, {' '.join(problems)} Correct the identifiers.")
    logger.warning("Warning: in %s, %s", source, " ".join(problems))
    return found


def swapped(source: str) -> KgzooError:
    return KgzooError(f"The columns of {source} look swapped. Put the left graph's entities first.")


def as_known(ends: list[str], entities: Collection[str], base: str) -> list[str]:
    """An end may differ in how its accents are stored, or be the IRI that kgzoo wrote for it."""
    if all(end in entities for end in ends):
        return ends
    spellings = {identity(form): entity for entity in entities for form in (to_iri(entity, base), entity)}
    return [end if end in entities else spellings.get(identity(end), end) for end in ends]


class Directory:
    def __init__(self, keys: Iterable[Key]) -> None:
        self.keys: dict[str, list[Key]] = defaultdict(list)
        for key in keys:
            self.keys[key[1]].append(key)

    def find(self, text: str, source: str = "") -> Key | None:
        """An identifier, or `SOURCE:IDENTIFIER`. A source may be called by its file's name or stem."""
        found = self._with_identifier(text)
        if not found and not source:
            parts = ((text[:place], text[place + 1 :]) for place, mark in enumerate(text) if mark == ":")
            found = [
                key for name, identifier in parts for key in _from(name, self._with_identifier(identifier))
            ]
        if source and _from(source, self._sources):
            found = _from(source, found)
        if len(found) > 1:
            sources = sorted(name for name, _ in found)
            raise KgzooError(
                f"{listed(sources)} each have an entity {text!r}. Say which, as in {sources[0]}:{text}."
            )
        return found[0] if found else None

    def get(self, text: str) -> Key:
        if key := self.find(text):
            return key
        raise KgzooError(f"No source has an entity {text!r}; {advice(text, self.keys)}.")

    def _with_identifier(self, text: str) -> list[Key]:
        return self.keys.get(text) or self._by_identity.get(identity(text), [])

    @cached_property
    def _by_identity(self) -> dict[str, list[Key]]:
        return {identity(identifier): keys for identifier, keys in self.keys.items()}

    @cached_property
    def _sources(self) -> list[Key]:
        return [(name, "") for name in {name for keys in self.keys.values() for name, _ in keys}]

    def is_shared(self, text: str) -> bool:
        return len(self.keys.get(text, ())) > 1


def with_bare_clusters(given: Grouping, directory: Directory) -> Grouping:
    """Two columns are clusters, and no links, if they list every entity or repeat labels that are none."""
    entities, labels = {link.left for link in given.links}, {link.right for link in given.links}
    lists_all = len(entities) >= sum(map(len, directory.keys.values()))
    known_labels = sum(directory.is_shared(label) or bool(directory.find(label)) for label in labels)
    repeats_others = len(labels) < len(entities) and known_labels < MOSTLY * len(labels)
    if (lists_all or repeats_others) and all(link.probability == 1 for link in given.links):
        return Grouping(given.name, [Listed("", entity, label, 1) for entity, label, _ in given.links], [])
    return given


def seeds_in(given: Grouping, directory: Directory, sources: Sequence[str]) -> list[Statement]:
    """Of two `sources` that have one identifier, a link's left end is from the first."""
    name, clusters, links = with_bare_clusters(given, directory)
    firsts: dict[str, Listed] = {}
    named = [(firsts.setdefault(row.cluster, row)[:2], row[:2], True) for row in clusters]
    for left, right, probability in links:
        ours, theirs = (
            (sources[side] if len(sources) == 2 and directory.is_shared(end) else "", end)
            for side, end in enumerate((left, right))
        )
        named.append((ours, theirs, bool(probability)))
    found = {end: directory.find(end[1], end[0]) for a, b, _ in named for end in (a, b)}
    report_strangers([end[1] for end, key in found.items() if not key], len(found), name, directory)
    ends = ((found[a], found[b], is_same) for a, b, is_same in named)
    return sorted({Statement(min(a, b), max(a, b), is_same) for a, b, is_same in ends if a and b and a != b})


def report_strangers(strangers: Sequence[str], total: int, name: str, directory: Directory) -> None:
    """It is an error if no entity is known."""
    if not total:
        logger.warning("Warning: there is no link or cluster in %s.", name)
    elif strangers:
        problem = (
            f"{len(strangers):,} of the {total:,} entities in {name} are in no source, such as "
            f"{strangers[0]!r}; {advice(strangers[0], directory.keys)}."
        )
        if len(strangers) == total:
            raise KgzooError(f"{problem} Correct the identifiers.")
        logger.warning("Warning: %s", problem)


def _from(source: str, keys: Sequence[Key]) -> list[Key]:
    """Those whose source has this name, else this file's name, else its stem."""
    for short in (str, lambda name: PurePath(name).name, lambda name: PurePath(name).name.partition(".")[0]):
        if found := [key for key in keys if short(key[0]) == short(source)]:
            return found
    return []


def find(store: Store, side: str, identifier: str) -> Entity:
    number = store.number(side, identifier)
    if number is None:
        known = store.identifiers(side)
        (identifier,) = as_known([identifier], known, DEFAULT_BASES[side == RIGHT])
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


def find_member(store: Store, text: str) -> Placed:
    """All identifiers are read only if no source has this very one."""
    exact = [(source, text) for source in store.sources if store.number(source, text)]
    number = store.number(*Directory(exact or store.keys()).get(text))
    if number and (placed := store.placed(store.entity(number))):
        return placed
    raise KgzooError(f"{text} is not in the data any more. The store keeps the decisions about it.")
