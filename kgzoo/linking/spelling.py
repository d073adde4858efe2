"""Finding the entities that a file of links names, and saying what is wrong with those not found."""

import logging
from collections.abc import Collection, Sequence
from urllib.parse import unquote

from kgzoo.errors import KgzooError, nearest_spelling
from kgzoo.formats.iris import DEFAULT_BASES, to_iri
from kgzoo.graph.graph import SIDES

logger = logging.getLogger(__name__)
Pair = tuple[str, str]
FAINTLY_ALIKE = 30
"""Even a far identifier, in percent of its characters, shows how they are spelt."""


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
) -> list[Pair]:
    """The links whose ends are both `known`, as spelt there. Others are reported.

    If they are `required` and none is found, or the columns are swapped, that is an error.
    """
    ends = [[link[n] for link in links] for n in range(2)]
    for n, (entities, base) in enumerate(zip(known, bases, strict=True)):
        if any(end not in entities for end in ends[n]):
            by_iri = {to_iri(entity, base): entity for entity in entities}
            ends[n] = [end if end in entities else by_iri.get(end, end) for end in ends[n]]
    links = list(zip(*ends, strict=True))
    found = [(a, b) for a, b in links if a in known[0] and b in known[1]]
    if len(found) == len(links):
        return found
    if sum(b in known[0] and a in known[1] for a, b in links) > len(found):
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
