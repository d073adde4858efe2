"""Each record's nearest others by the words that they share, and the lone records that have none near."""

import math
from collections.abc import Sequence

from kgzoo.progress import steps
from kgzoo.streaming.tables import Table
from kgzoo.streaming.workspace import Workspace

WORD = r"\p{Han}|[\pL\pN]+"
CODE = r"[\pL\pN]+(?:[-/.][\pL\pN]+)+"
"""It is also a word without its signs, as the other record may write it."""
RARE = 30
"""A term that more records have says little about which of them belong together."""
PAIRED_WORDS = 5
"""In a large table few words are rare. So each two of a record's rarest are a term as well."""
NEAREST = 3
BATCH = 2**18
"""Records whose words are sorted at once."""
RICH = 4
"""A record can be lone only if its words are rare enough to single it out so many times over."""
FAR, ALMOST_FAR = 0.3, 0.38
"""Shares of their words' weight that two records have in common."""
MOST_ALMOST_FAR = 0.003
"""If a larger share of the matches is almost far, there are likely to be far ones, so no record is lone."""
LEAST_LONE = 0.7
"""A smaller share of the records is not set aside, since a failed check would cost more than that saves."""
SAMPLED = 1000
"""So many lone records show the matcher how unrelated ones look."""


def find_nearest(work: Workspace, tables: Sequence[Table], count: int, first_right: int | None) -> None:
    """For the records in the table `rest`, make the tables `nearest` and `nearness`.

    `nearest` has pairs `a` and `b` with a `weight`. `nearness` has each record's `number`, the `share` that
    it has in common with its nearest, and whether it `is_rich`. For links, right ones start at `first_right`.
    """
    if work.has("nearness"):
        return
    _list_words(work, tables, first_right)
    _list_terms(work, count)
    is_pair = (
        f"x.number < {first_right} AND y.number >= {first_right}" if first_right else "x.number < y.number"
    )
    work.stage(
        "nearest",
        f"""
        WITH rare AS MATERIALIZED (
            SELECT number, term, holders FROM terms JOIN (
                SELECT term, count(*) AS holders FROM terms GROUP BY term HAVING holders BETWEEN 2 AND {RARE}
            ) USING (term)
        ), pairs AS MATERIALIZED (
            SELECT x.number AS a, y.number AS b, sum({RARE**2} // x.holders)::INT AS weight
            FROM rare AS x JOIN rare AS y USING (term) WHERE {is_pair} GROUP BY a, b
        )
        SELECT *, row_number() OVER (PARTITION BY a ORDER BY weight DESC, b) AS rank
        FROM (FROM pairs UNION ALL SELECT b, a, weight FROM pairs) QUALIFY rank <= {NEAREST}
        """,
    )
    _measure_nearness(work)
    work.drop("words", "shared", "terms")


def find_far_records(work: Workspace) -> None:
    """Make the table `far`. A poor record's partner may share few of its words, so its nearest all stay."""
    least = max(2 * SAMPLED, LEAST_LONE * work.value("SELECT count(*) FROM rest"))
    work.stage(
        "far",
        f"""
        WITH staying AS MATERIALIZED (FROM nearness WHERE share >= {FAR} OR NOT is_rich),
        asked_for AS (SELECT b FROM nearest JOIN staying ON number = a WHERE rank = 1 OR NOT is_rich),
        others AS MATERIALIZED (
            SELECT number FROM nearness ANTI JOIN staying USING (number) ANTI JOIN asked_for ON number = b
        )
        FROM others WHERE (SELECT count(*) FROM others) >= {least}
        """,
    )


def no_far_records(work: Workspace) -> None:
    work.rows("CREATE OR REPLACE TABLE far (number BIGINT)")


def choose_lone_records(work: Workspace) -> None:
    """Make the table `lone`: the far records that are in no close pair, and whether each `is_sampled`."""
    work.stage(
        "lone",
        f"""
        WITH chosen AS MATERIALIZED (FROM far ANTI JOIN close ON number = a)
        SELECT number, number IN (FROM chosen ORDER BY hash(number) LIMIT {SAMPLED}) AS is_sampled FROM chosen
        """,
    )


def may_lose_matches(work: Workspace, matches: str, others: float) -> bool:
    """`matches` is SQL for the first shard's. So many `others` were matched without it."""
    almost_far, count = work.rows(
        f"""
        SELECT count(*) FILTER (is_rich AND share < {ALMOST_FAR}), count(*)
        FROM nearness SEMI JOIN ({matches}) USING (number) ANTI JOIN close ON number = a
        """
    )[0]
    return almost_far > MOST_ALMOST_FAR * (count + others)


def _list_words(work: Workspace, tables: Sequence[Table], first_right: int | None) -> None:
    """Make the table `words`, as hashes, and `shared`, of those that two records of a pair may both have."""
    cells = (", ".join(f"c{place}" for place in table.evidence) for table in tables)
    texts = " UNION ALL ".join(
        f"SELECT number, lower(strip_accents(concat_ws(' ', '', {columns}))) AS text "
        f"FROM source{source} SEMI JOIN rest USING (number)"
        for source, columns in enumerate(cells)
    )
    codes = f"[translate(code, '-/.', '') FOR code IN regexp_extract_all(text, '{CODE}')]"
    words = f"list_distinct(regexp_extract_all(text, '{WORD}') || {codes})"
    work.stage("words", f"SELECT number, hash(unnest({words})) AS word FROM ({texts})")
    is_shared = (
        f"min(number) < {first_right} AND max(number) >= {first_right}" if first_right else "holders > 1"
    )
    work.stage("shared", f"SELECT word, count(*) AS holders FROM words GROUP BY word HAVING {is_shared}")


def _list_terms(work: Workspace, count: int) -> None:
    """Make the table `terms`, of each record's rare words and pairs of words."""
    work.drop("terms")
    work.stage(
        "terms", f"SELECT number, word AS term FROM words JOIN shared USING (word) WHERE holders <= {RARE}"
    )
    pairs = ", ".join(f"(rarest[{a}], rarest[{b}])" for b in range(1, PAIRED_WORDS + 1) for a in range(1, b))
    rarest = f"list_sort(min_by(word, (holders << 32) + (word >> 32)::BIGINT, {PAIRED_WORDS}))"
    for first in steps(range(0, count, BATCH), "Listing words", "batch"):
        work.rows(
            f"""
            INSERT INTO terms SELECT number, hash(pair) FROM (
                SELECT number, unnest([{pairs}]) AS pair FROM (
                    SELECT number, {rarest} AS rarest FROM words JOIN shared USING (word)
                    WHERE number >= {first} AND number < {first + BATCH} GROUP BY number
                )
            ) WHERE pair[2] IS NOT NULL
            """
        )


def _measure_nearness(work: Workspace) -> None:
    """A word weighs −log of the share of records that have it, in hundredths, so that sums are exact."""
    count = max(1, work.value("SELECT count(*) FROM rest"))
    weight = f"sum((100 * ln({count} / coalesce(holders, 1)))::INT)::BIGINT"
    work.stage(
        "nearness",
        f"""
        WITH totals AS MATERIALIZED (
            SELECT number, {weight} AS total FROM words LEFT JOIN shared USING (word) GROUP BY number
        ), common AS (
            SELECT a, b, {weight} AS weight
            FROM nearest JOIN words AS x ON x.number = a
                JOIN words AS y ON y.number = b AND y.word = x.word JOIN shared ON shared.word = x.word
            WHERE rank = 1 GROUP BY a, b
        )
        SELECT own.number, coalesce(weight / greatest(1, least(own.total, other.total)), 0) AS share,
            own.total >= {100 * RICH * math.log(count)} AS is_rich
        FROM totals AS own LEFT JOIN common ON a = own.number LEFT JOIN totals AS other ON b = other.number
        """,
    )
