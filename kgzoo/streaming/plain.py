"""Plain pairs: two records that agree in every column but for gaps and single slips, and have no rival.

The matcher scores a sample of each tier, which is a number of slips. The others then need not meet it.
"""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from kgzoo.streaming.tables import Table, text_of
from kgzoo.streaming.workspace import Workspace

COUNTED_ROWS = 10_000
"""Of each table, to tell which columns correspond and how often their values agree by chance."""
KEY_COLUMNS, MOST_KEYS, KEY_CHOICES = 4, 12, 12
"""A key has at most so many columns. There are at most so many keys, of so many columns in all."""
CHANCE_PARTNERS = 0.02
"""For a key, the most records that agree with a given one by chance."""
MARGIN = 5
"""The log-odds that a plain pair's equal columns must have beyond those that single out one record."""
MOST_SLIPS = 4
SAMPLED = 500
"""Pairs of each tier. A tier that is not twice as large goes to the matcher whole."""
MOST_DISPUTED = 2
"""Of those. If the matcher links more of them otherwise, their tier goes to it whole."""


class Counterpart(NamedTuple):
    """A left and a right column. `rarity` is −log of the chance that unrelated records agree in them."""

    places: tuple[int, int]
    rarity: float


def find_close_pairs(work: Workspace, tables: Sequence[Table], sizes: Sequence[int]) -> None:
    """Make the table `close`: the numbers `a` and `b`, and the `tier`.

    They are from two tables, or from one.
    """
    if work.has("close"):
        return
    columns, singling_out = _counterparts(work, tables, sizes), math.log(max(sizes))
    keys = _keys(columns, singling_out - math.log(CHANCE_PARTNERS))
    # A column without a counterpart may be compared with parts of others, and contradict them.
    if not keys or len(columns) < min(len(table.evidence) for table in tables):
        return no_close_pairs(work)
    _propose(work, columns, keys, sizes)
    _compare(work, columns, singling_out, last=len(tables) - 1)
    work.stage(
        "close",
        f"""
        WITH unrivalled AS MATERIALIZED (
            SELECT number FROM (SELECT unnest([a, b]) AS number FROM compared)
            GROUP BY number HAVING count(*) = 1
        ), agreeing AS MATERIALIZED (
            SELECT a, b, slips AS tier FROM compared
            WHERE a IN (FROM unrivalled) AND b IN (FROM unrivalled)
                AND differences = slips AND slips <= {MOST_SLIPS} AND rarity >= {singling_out + MARGIN}
        )
        FROM agreeing WHERE tier IN (SELECT tier FROM agreeing GROUP BY tier HAVING count(*) >= {2 * SAMPLED})
        """,
    )
    work.drop("hashes", "proposed", "compared")


def no_close_pairs(work: Workspace) -> None:
    work.rows("CREATE OR REPLACE TABLE close (a BIGINT, b BIGINT, tier INT)")


def choose_plain_pairs(work: Workspace, are_sides: bool) -> None:
    """Make the table `plain`, which also says whether a pair `is_sampled`.

    Within one table, a close pair may have further duplicates, so it is plain only if it is `far` from all.
    """
    work.stage(
        "plain",
        f"""
        WITH chosen AS MATERIALIZED (FROM close WHERE {are_sides} OR a IN (FROM far)), tiers AS (
            SELECT tier, min_by(a, hash(a), {SAMPLED}) AS sampled FROM chosen
            GROUP BY tier HAVING count(*) >= {2 * SAMPLED}
        )
        SELECT a, b, tier, a IN (SELECT unnest(sampled) FROM tiers) AS is_sampled FROM chosen
        WHERE tier IN (SELECT tier FROM tiers)
        """,
    )


def check_tiers(work: Workspace, matches: str) -> tuple[dict[int, float], list[int]]:
    """By tier, the mean probability that the matcher gave to its sample; and the tiers that it disputes.

    `matches` is SQL for each matched record's `number`, its `partner` and its `probability`.
    """
    found = work.rows(
        f"""
        SELECT tier, sum(coalesce(probability::DECIMAL(5, 4), 0)) / count(*), count(*) - count(probability)
        FROM plain LEFT JOIN ({matches}) ON number = a AND partner = b WHERE is_sampled GROUP BY tier
        """
    )
    disputed = [tier for tier, _, count in found if count > MOST_DISPUTED]
    return {tier: mean for tier, mean, _ in found}, disputed


def _counterparts(work: Workspace, tables: Sequence[Table], sizes: Sequence[int]) -> list[Counterpart]:
    """Two columns correspond if each shares more of its values with the other than with any third."""
    counted = [_value_counts(work, side, table, sizes[side]) for side, table in enumerate(tables)]
    if len(counted) == 1:
        found = [
            Counterpart((place, place), _rarity(counts)) for place, counts in counted[0].items() if counts
        ]
        return sorted(found, key=lambda column: -column.rarity)
    left, right = counted
    norms = [
        {place: math.hypot(*counts.values()) or 1 for place, counts in side.items()} for side in (left, right)
    ]
    cosines = {
        (a, b): sum(left[a][value] * right[b][value] for value in left[a].keys() & right[b].keys())
        / norms[0][a]
        / norms[1][b]
        for a in left
        for b in right
    }
    found = []
    for a, b in sorted(filter(cosines.__getitem__, cosines), key=lambda pair: -cosines[pair]):
        if all(a != column.places[0] and b != column.places[1] for column in found):
            found.append(Counterpart((a, b), min(_rarity(left[a]), _rarity(right[b]))))
    return sorted(found, key=lambda column: -column.rarity)


def _value_counts(work: Workspace, side: int, table: Table, size: int) -> dict[int, Counter[str]]:
    if not table.evidence:
        return {}
    texts, step = ", ".join(map(text_of, table.evidence)), max(1, size // COUNTED_ROWS)
    rows = work.rows(f"SELECT {texts} FROM source{side} WHERE hash(number) % {step} = 0")
    return {
        place: Counter(filter(None, cells))
        for place, cells in zip(table.evidence, zip(*rows, strict=True), strict=True)
    }


def _rarity(counts: Counter[str]) -> float:
    return math.log(counts.total() ** 2 / (1 + sum(count * (count - 1) for count in counts.values())))


def _keys(columns: Sequence[Counterpart], needed: float) -> list[tuple[int, ...]]:
    """The smallest sets of columns that are rare enough together. Each has the columns used least so far."""
    enough: list[tuple[int, ...]] = []
    for size in range(1, KEY_COLUMNS + 1):
        for key in combinations(range(len(columns[:KEY_CHOICES])), size):
            is_minimal = not any(set(other) <= set(key) for other in enough)
            if is_minimal and sum(columns[place].rarity for place in key) >= needed:
                enough.append(key)
    keys, uses = list[tuple[int, ...]](), Counter[int]()
    while enough and len(keys) < MOST_KEYS:
        keys.append(key := min(enough, key=lambda key: sum(1 + uses[place] for place in key)))
        enough.remove(key)
        uses.update(key)
    return keys


def _propose(
    work: Workspace, columns: Sequence[Counterpart], keys: Sequence[tuple[int, ...]], sizes: Sequence[int]
) -> None:
    """The pairs that are the only two records with one value of a key."""
    sides = (
        "SELECT number, "
        + ", ".join(
            f"nullif(hash({text_of(column.places[side])}), hash(NULL)) AS h{place}"
            for place, column in enumerate(columns[:KEY_CHOICES])
        )
        + f" FROM source{side}"
        for side in range(len(sizes))
    )
    is_across = f"a < {sizes[0]} AND b >= {sizes[0]}" if len(sizes) > 1 else "true"
    work.stage("hashes", " UNION ALL ".join(sides))
    work.rows("CREATE OR REPLACE TABLE proposed (a BIGINT, b BIGINT)")
    for key in keys:
        hashes = [f"h{place}" for place in key]
        work.rows(
            f"""
            INSERT INTO proposed SELECT min(number) AS a, max(number) AS b FROM hashes
            WHERE {" AND ".join(f"{name} IS NOT NULL" for name in hashes)} GROUP BY hash({", ".join(hashes)})
            HAVING count(*) = 2 AND {is_across}
            """
        )


def _compare(work: Workspace, columns: Sequence[Counterpart], least: float, last: int) -> None:
    """The proposed pairs whose equal columns have the `least` rarity together. `b` is in the `last` table."""
    ours, theirs = (
        ", ".join(
            f"{text_of(column.places[side])} AS {letter}{place}" for place, column in enumerate(columns)
        )
        for side, letter in enumerate("xy")
    )
    cells = [(f"x{place}", f"y{place}", column.rarity) for place, column in enumerate(columns)]
    rarity = " + ".join(f"if({x} = {y}, {rarity}::DOUBLE, 0)" for x, y, rarity in cells)
    differences = " + ".join(f"if({x} <> {y}, 1, 0)" for x, y, _ in cells)
    slips = " + ".join(
        f"if({x} <> {y} AND abs(strlen({x}) - strlen({y})) <= 1, (levenshtein({x}, {y}) = 1)::INT, 0)"
        for x, y, _ in cells
    )
    work.stage(
        "compared",
        f"""
        SELECT a, b, {rarity} AS rarity, {differences} AS differences, {slips} AS slips
        FROM (SELECT DISTINCT a, b FROM proposed)
            JOIN (SELECT number AS a, {ours} FROM source0) USING (a)
            JOIN (SELECT number AS b, {theirs} FROM source{last}) USING (b)
        WHERE rarity >= {least}
        """,
    )
