"""What the user has settled: seeds, and the answers of a review."""

import logging
import os
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from kgzoo.formats.link_files import LinkInput, read_links
from kgzoo.linking.spelling import Pair, resolve

logger = logging.getLogger(__name__)

SHOWN_CONFLICTS = 4
"""A warning names this many. The summary lists them all."""


@dataclass(frozen=True)
class Decisions:
    """By identifier. `confirmed` and `rejected` come from the review, and `conflicts` are set aside."""

    seeds: list[Pair]
    confirmed: list[Pair]
    rejected: list[Pair]
    conflicts: list[Pair]

    @classmethod
    def gather(
        cls,
        known: Sequence[Collection[str]],
        seeds: LinkInput | None,
        answers: Mapping[Pair, bool],
        bases: Sequence[str],
        one_to_one: bool,
    ) -> Self:
        """`known` holds each side's identifiers."""
        name = os.fspath(seeds) if isinstance(seeds, str | os.PathLike) else "the seeds"
        given = [] if seeds is None else [link[:2] for link in read_links(seeds)]
        if seeds is not None and not given:
            logger.warning("Warning: there is no link in %s.", name)
        kept = sorted(set(resolve(given, known, name, bases)))
        answered = sorted(resolve(list(answers), known, "the review sheet", required=False))
        confirmed = [link for link in answered if answers.get(link)]
        rejected = [link for link in answered if not answers.get(link)]
        # An answer in the review outweighs a seed.
        conflicts = _clashing(confirmed, one_to_one) | {link for link in kept if answers.get(link) is False}
        conflicts |= _clashing({*kept, *confirmed} - conflicts, one_to_one) - set(confirmed)
        if conflicts:
            logger.warning(
                "Warning: %s seeds or answers conflict with another and are set aside, such as %s.%s",
                f"{len(conflicts):,}",
                ", ".join(f"{a} = {b}" for a, b in sorted(conflicts)[:SHOWN_CONFLICTS]),
                " If many left entities may share a right one, add --many-to-one." if one_to_one else "",
            )
        return cls(
            [link for link in kept if link not in conflicts and link not in answers],
            [link for link in confirmed if link not in conflicts],
            rejected,
            sorted(conflicts),
        )


def _clashing(links: Collection[Pair], one_to_one: bool) -> set[Pair]:
    left, right = Counter(a for a, _ in links), Counter(b for _, b in links)
    return {(a, b) for a, b in links if left[a] > 1 or (one_to_one and right[b] > 1)}
