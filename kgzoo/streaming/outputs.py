"""The links or the members of all shards, as the file and the summary that a run in memory gives."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from kgzoo.files import staged
from kgzoo.formats.table_writer import SEPARATORS, warn_of_formula
from kgzoo.graph.graph import SIDES
from kgzoo.linking.verdicts import LEAST_OVERLAP
from kgzoo.matching.consensus import SURE
from kgzoo.review.members import DOUBTFUL
from kgzoo.store.changes import ADDED, counts
from kgzoo.streaming.tables import Table
from kgzoo.streaming.workspace import Workspace

Facts = Sequence[Mapping[str, Any]]
"""Those of each shard."""


def gather_links(work: Workspace, tiers: Mapping[int, float], threshold: float) -> None:
    """Make the table `output`. `tiers` have the probabilities of the plain pairs."""
    _keep_tiers(work, tiers)
    work.rows(
        """
        CREATE OR REPLACE TABLE output AS WITH named AS (
            SELECT source0.id AS "left", source1.id AS "right", tier
            FROM plain JOIN source0 ON source0.number = a JOIN source1 ON source1.number = b
        )
        FROM (
            SELECT "left", "right", floor(1e4 * mean) / 1e4 AS probability
            FROM named JOIN tiers USING (tier)
            UNION ALL SELECT "left", "right", probability FROM results
            WHERE "left" NOT IN (SELECT id FROM sampled WHERE place = 0)
                AND "right" NOT IN (SELECT id FROM sampled WHERE place = 1)
        ) WHERE probability >= ? ORDER BY probability DESC, "left", "right"
        """,
        threshold,
    )


def gather_members(work: Workspace, sources: Sequence[str], tiers: Mapping[int, float]) -> None:
    """Make the table `output`. Clusters are numbered in the order of their first members.

    A lone record is as surely alone as those of the sample are on average.
    """
    _keep_tiers(work, tiers)
    work.rows(
        """
        CREATE OR REPLACE TABLE output AS WITH alone AS (
            SELECT floor(1e4 * avg(probability::DECIMAL(5, 4))) / 1e4 AS probability
            FROM results JOIN sampled USING (place, id) SEMI JOIN lone USING (number)
        ), paired AS (
            SELECT unnest([a, b]) AS number, a, floor(1e4 * mean) / 1e4 AS probability
            FROM plain JOIN tiers USING (tier)
        ), members AS MATERIALIZED (
            SELECT *, (?::VARCHAR[])[place + 1] AS source, row_number() OVER (ORDER BY source, id) AS rank
            FROM (
                FROM results ANTI JOIN sampled USING (place, id)
                UNION ALL
                SELECT -1, place, id, number, probability FROM records SEMI JOIN lone USING (number), alone
                UNION ALL SELECT -1, place, id, a, probability FROM records JOIN paired USING (number)
            )
        ), numbers AS (
            SELECT shard, cluster, row_number() OVER (ORDER BY min(rank)) AS number
            FROM members GROUP BY shard, cluster
        )
        SELECT source, id, number AS cluster, probability FROM members JOIN numbers USING (shard, cluster)
        ORDER BY number, rank
        """,
        list(sources),
    )


def _keep_tiers(work: Workspace, tiers: Mapping[int, float]) -> None:
    query = "CREATE OR REPLACE TABLE tiers AS SELECT unnest(?::INT[]) AS tier, unnest(?::DOUBLE[]) AS mean"
    work.rows(query, list(tiers), list(tiers.values()))


def write_output(work: Workspace, out: Path, identifiers: Sequence[str]) -> None:
    with staged(out) as draft:
        if (suffix := out.suffix.lower()) == ".parquet":
            return work.database.table("output").write_parquet(str(draft.absolute()))
        for column in identifiers:
            query = f'SELECT "{column}" AS id FROM output WHERE regexp_matches("{column}", ?) LIMIT 1'
            for (formula,) in work.rows(query, r"^([=@]|[-+].*[^\d.,])"):
                warn_of_formula(out, formula)
        short = "rtrim(rtrim(printf('%.4f', probability), '0'), '.')"
        rows = work.database.sql(f"SELECT * REPLACE ({short} AS probability) FROM output")
        # DuckDB would also quote a cell for a number sign, which a tab-separated file takes as text.
        quote = "" if SEPARATORS[suffix] == "\t" else '"'
        rows.write_csv(str(draft.absolute()), sep=SEPARATORS[suffix], header=True, quotechar=quote)


def summarise_links(
    work: Workspace,
    tables: Sequence[Table],
    sizes: Sequence[int],
    facts: Facts,
    tiers: Mapping[int, float],
    threshold: float,
) -> dict[str, Any]:
    """As `Alignment.summary`."""
    count, mean, best = work.rows("SELECT count(*), avg(probability), max(probability) FROM output")[0]
    solved = [shard for shard in facts if shard]
    expected = sum(shard["expected_links"] for shard in solved)
    expected += sum(
        tiers[tier] * size for tier, size in work.rows("SELECT tier, count(*) FROM plain GROUP BY tier")
    )
    overlap = min(1, expected / min(sizes))
    sides: dict[str, Any] = {
        side: {
            "source": table.source,
            "entities": size,
            "unmatched": size - count,
            "duplicates": sum(shard["duplicates"].get(side, 0) for shard in solved),
            "guesses": [table.describe(size)],
        }
        for side, table, size in zip(SIDES, tables, sizes, strict=True)
    }
    return {
        **sides,
        **{key: solved[0]["method"][key] if solved else None for key in ("model", "reason", "calibration")},
        "approximate": True,
        "threshold": threshold,
        "links": count,
        "new_links": count,
        "expected_precision": round(mean, 4) if count else None,
        "expected_links": round(expected, 1),
        "overlap": round(overlap, 4),
        "seem_to_overlap": (best or 0) > SURE or overlap >= LEAST_OVERLAP,
        **dict.fromkeys(("seeds", "confirmed", "rejected"), 0),
        "conflicts": [],
        "gone": [],
        "changes": counts([]) | {ADDED: count},
    }


def summarise_clusters(work: Workspace, tables: Sequence[Table], sizes: Sequence[int]) -> dict[str, Any]:
    """As `Clustering.summary`."""
    clusters = "SELECT cluster, count(*) AS size, min(probability) AS least FROM output GROUP BY cluster"
    count, alone, largest, doubtful = work.rows(
        "SELECT count(*), count(*) FILTER (size = 1), max(size), count(*) FILTER (least < ?) FROM "
        f"({clusters})",
        DOUBTFUL,
    )[0]
    mean = work.value(
        f"SELECT avg(probability) FROM output JOIN ({clusters}) USING (cluster) WHERE size > 1 AND "
        "probability < 1"
    )
    things = dict(work.rows("SELECT source, count(DISTINCT cluster) FROM output GROUP BY source"))
    return {
        "sources": [
            {
                "source": table.source,
                "entities": size,
                "duplicates": size - things[table.source],
                "guesses": [table.describe(size)],
            }
            for table, size in zip(tables, sizes, strict=True)
        ],
        "entities": sum(sizes),
        "clusters": count,
        "alone": alone,
        "largest": largest,
        "expected_precision": round(mean, 4) if mean else None,
        "doubtful": doubtful,
        "conflicts": [],
        "changes": counts([]) | {ADDED: sum(sizes)},
    }
