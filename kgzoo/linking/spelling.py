"""Finding the entities that a file of links names, and saying what is wrong with those not found."""

import logging
from collections.abc import Collection, Sequence
from urllib.parse import unquote

from kgzoo.errors import KgzooError, nearest_spelling
from kgzoo.formats.iris import DEFAULT_BASES, identity, to_iri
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
