"""The rules of `--keep`: which of its members' values a merged record gets."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Self

from kgzoo.errors import KgzooError
from kgzoo.formats.cluster_files import Key
from kgzoo.text.placeholders import empty_marks
from kgzoo.text.typed_values import DATE, NUMBER, Style, possible_styles, read_column

COMMONEST, LONGEST, NEWEST, OLDEST, SOURCE = "commonest", "longest", "newest", "oldest", "source"
ANY_COLUMN = "*"

Holders = dict[str, list[Key]]
"""The members that state each value."""


class KeepRule(NamedTuple):
    """`names` are the columns that date a record, or the sources in the order of their priority."""

    kind: str = COMMONEST
    names: Sequence[str] = ()

    @classmethod
    def read(cls, text: str) -> Self:
        kind, _, names = text.strip().partition(":")
        rule = cls(kind.strip().lower(), [name.strip() for name in names.split(",") if name.strip()])
        if rule.kind not in ((NEWEST, OLDEST, SOURCE) if rule.names else (COMMONEST, LONGEST)):
            raise KgzooError(
                f"{text!r} is no rule. Write newest:COLUMN, oldest:COLUMN, source:FIRST,SECOND, commonest "
                "or longest."
            )
        return rule


def in_order(holders: Holders, rule: KeepRule, rank: Callable[[Key], float]) -> Holders:
    """The value to keep first, and its best holder first. A member of lower `rank` is preferred.

    A placeholder comes last. Where the rule leaves a tie, the commoner value wins, and then the longer.
    """
    if len(holders) < 2 and not rule.names:
        return holders
    is_empty = dict(zip(holders, empty_marks(list(holders)), strict=True))

    def order(value: str) -> tuple[object, ...]:
        by_rule = -len(value) if rule.kind == LONGEST else min(map(rank, holders[value]))
        return is_empty[value], by_rule, -len(holders[value]), -len(value), value

    return {value: sorted(holders[value], key=rank) for value in sorted(holders, key=order)}


def moments_in(
    cells: Mapping[str, Mapping[str, str]], heading: str, styles: Mapping[str, Style]
) -> dict[Key, float]:
    """From each source's cells by entity, their dates or else their numbers.

    `styles` settle a source's day order.
    """
    texts = {source: sorted(set(by_entity.values())) for source, by_entity in cells.items() if by_entity}
    kinds = {
        possible_styles(_telling(column), heading)[0].kind for column in texts.values() if _telling(column)
    }
    kind, moments = NUMBER if kinds == {NUMBER} else DATE, dict[Key, float]()
    for source, column in texts.items():
        settled = styles.get(source, Style()).dates
        ways = possible_styles(column, heading, kind)
        style = min(ways, key=lambda way: source in styles and way.dates.day_first != settled.day_first)
        magnitudes = dict(zip(column, read_column(column, style)[2], strict=True))
        moments |= {
            (source, entity): magnitudes[text]
            for entity, text in cells[source].items()
            if not math.isnan(magnitudes[text])
        }
    if not moments:
        raise KgzooError(f"{heading!r} holds no dates or numbers, so it cannot say which record is newer.")
    return moments


def _telling(texts: Sequence[str]) -> list[str]:
    return [text for text, is_empty in zip(texts, empty_marks(texts), strict=True) if not is_empty]
