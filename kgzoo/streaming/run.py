"""A streamed run, stage by stage."""

import json
import logging
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import loky

from kgzoo.arrays import fingerprint
from kgzoo.files import stamp
from kgzoo.formats.cluster_files import Member
from kgzoo.formats.link_files import ScoredLink
from kgzoo.graph.graph import SIDES
from kgzoo.linking.learned import Learned
from kgzoo.linking.options import Options
from kgzoo.matching import duplicates, matcher
from kgzoo.matching.summary import SIZE_ALLOWANCE
from kgzoo.progress import steps
from kgzoo.store.store import LINKS
from kgzoo.streaming import outputs
from kgzoo.streaming.nearest import (
    SAMPLED,
    choose_lone_records,
    find_far_records,
    find_nearest,
    may_lose_matches,
    no_far_records,
)
from kgzoo.streaming.partition import assign_shards
from kgzoo.streaming.plain import check_tiers, choose_plain_pairs, find_close_pairs, no_close_pairs
from kgzoo.streaming.solving import Shard, Solved, solve_each
from kgzoo.streaming.tables import Table
from kgzoo.streaming.workspace import Workspace, workspace

logger = logging.getLogger(__name__)

RECORD_BYTES, BYTES_PER_BYTE = 1000, 22
"""The usual flow takes about so much memory for a record, and so much more for each byte of its text."""
SHARD_BYTES = 0.6 * 2**30
"""Larger shards take longer for each record."""
SHARD_SHARE = 0.25
"""Of the budget, at most. The workspace and Python itself need the rest."""


def memory_per_record(tables: Sequence[Table]) -> float:
    return RECORD_BYTES + BYTES_PER_BYTE * _text_bytes(tables) / sum(table.estimated_rows for table in tables)


def _text_bytes(tables: Sequence[Table]) -> int:
    return sum(table.row_bytes * table.estimated_rows for table in tables)


def run_streamed(tables: Sequence[Table], options: Options, out: Path, memory: float) -> dict[str, Any]:
    """Write the links or the clusters to `out`, within `memory` bytes, and return the summary."""
    inputs = [stamp(file) for table in tables for file in table.files] + [table.source for table in tables]
    settings = [
        options.kind,
        json.dumps(options.describe()),
        repr((options.threshold, memory)),
        matcher.version(),
    ]
    with workspace(out, fingerprint(inputs, settings), memory, _text_bytes(tables)) as work:
        return _Run(work, tables, options, memory).finish(out)


class _Run:
    def __init__(self, work: Workspace, tables: Sequence[Table], options: Options, memory: float) -> None:
        self.work, self.tables, self.options, self.memory = work, tables, options, memory
        self.are_sides, self.sizes = options.kind == LINKS, list[int]()
        for place, table in enumerate(tables):
            self.sizes.append(table.load(work, f"source{place}", first=sum(self.sizes)))
            logger.info("%s", table.describe(self.sizes[-1]))
        records = (f"SELECT {place} AS place, number, id FROM source{place}" for place in range(len(tables)))
        work.rows(f"CREATE OR REPLACE VIEW records AS {' UNION ALL '.join(records)}")
        self.plain = self.lone = self.others = self.shard_count = 0

    def finish(self, out: Path) -> dict[str, Any]:
        work, options = self.work, self.options
        is_one_table = len(self.tables) == 1 and not options.clean
        if (self.are_sides or is_one_table) and not (options.must_agree or options.about):
            find_close_pairs(work, self.tables, self.sizes)
        else:
            no_close_pairs(work)
        tiers = self._solve_first_shard()
        self._solve_other_shards()
        if not self.are_sides:
            outputs.gather_members(work, [table.source for table in self.tables], tiers)
            outputs.write_output(work, out, Member._fields[:2])
            return outputs.summarise_clusters(work, self.tables, self.sizes)
        outputs.gather_links(work, tiers, options.threshold)
        outputs.write_output(work, out, ScoredLink._fields[:2])
        summary = outputs.summarise_links(
            work, self.tables, self.sizes, self._facts(), tiers, options.threshold
        )
        duplicates.report({side: summary[side]["duplicates"] for side in SIDES}, True)
        if not summary["seem_to_overlap"]:
            logger.warning("Warning: the tables seem not to overlap.")
        return summary

    def _solve_first_shard(self) -> dict[int, float]:
        """It checks what was set aside. Returns the probability of each tier of plain pairs that stands."""
        work = self.work
        while True:
            self._cut_into_shards()
            if not work.has("solved"):
                self._keep(*solve_each(self._shards([0]), self.tables, self._shard_options({}), workers=1))
            tiers, disputed = check_tiers(work, self._matches())
            has_far_ones = work.value("SELECT count(*) FROM far")
            is_too_few = has_far_ones and may_lose_matches(
                work, self._matches(), 2 * self.plain / self.shard_count
            )
            if not (disputed or is_too_few):
                return tiers
            logger.info("The matcher disputes what was set aside, so it scores more of the records.")
            with work.transaction():
                work.drop("plain", "lone", "shards", "results", "solved")
                if disputed:
                    work.rows("DELETE FROM close WHERE tier >= ?", min(disputed))
                    work.drop("rest", "nearest", "nearness", "far")
                else:
                    no_far_records(work)

    def _cut_into_shards(self) -> None:
        work, count, per_record = self.work, sum(self.sizes), memory_per_record(self.tables)
        # Within one table, the first record of a close pair looks for further duplicates of both.
        taken = f"SELECT {'unnest([a, b])' if self.are_sides else 'b'} FROM close"
        work.stage("rest", f"SELECT range AS number FROM range({count}) WHERE range NOT IN ({taken})")
        find_nearest(work, self.tables, count, self.sizes[0] if self.are_sides else None)
        if self.options.about:
            no_far_records(work)
        find_far_records(work)
        choose_plain_pairs(work, self.are_sides)
        choose_lone_records(work)
        self.plain, self.lone = (work.value(f"SELECT count(*) FROM {table}") for table in ("plain", "lone"))
        self.others = count - 2 * self.plain - self.lone
        shard_size = max(1, int(min(SHARD_BYTES, SHARD_SHARE * self.memory) / per_record))
        assign_shards(work, count, shard_size if self.others * per_record > self.memory / 2 else None)
        self.shard_count = work.value("SELECT coalesce(max(shard), 0) + 1 FROM shards")
        counts = (f"{n:,}" for n in (self.plain, self.lone, self.others, self.shard_count))
        logger.info("Plain pairs: %s. Lone records: %s. Others: %s. Shards of those: %s.", *counts)

    def _matches(self) -> str:
        """SQL for the first shard's matched records: the `number`, a `partner` and the `probability`."""
        if self.are_sides:
            return """
                SELECT unnest([x.number, y.number]) AS number, y.number AS partner, probability
                FROM results JOIN source0 AS x ON x.id = "left" JOIN source1 AS y ON y.id = "right"
                WHERE shard = 0
            """
        return """
            SELECT number, max(number) OVER members AS partner, probability
            FROM results JOIN records USING (place, id) WHERE shard = 0
            WINDOW members AS (PARTITION BY cluster) QUALIFY count(*) OVER members > 1
        """

    def _solve_other_shards(self) -> None:
        """They are read with the first one's roles."""
        first, *others = self._facts()
        for source, roles in first.get("roles", {}).items():
            if roles:
                logger.info("The roles in %s, which --role COLUMN=ROLE overrules:\n%s", source, roles)
        numbers = range(1 + len(others), self.shard_count)
        workers = max(1, min(loky.cpu_count(), len(numbers), int(SHARD_SHARE * self.memory / SHARD_BYTES)))
        shards = self._shards(numbers)
        for solved in solve_each(shards, self.tables, self._shard_options(first), workers):
            self._keep(solved)

    def _shard_options(self, first: dict[str, Any]) -> Options:
        """Without the lone records, a match would seem likelier from the start than it is."""
        learned = Learned(styles=first.get("styles", {}), name_roles=first.get("name_roles", {}))
        if self.lone:
            ratio = (self.others + self.lone) / (self.others + SAMPLED)
            learned.scales, learned.extras = (
                {matcher.START.key: 1},
                {matcher.START.key: -SIZE_ALLOWANCE * math.log(ratio)},
            )
        return replace(self.options, learned=learned)

    def _shards(self, numbers: Sequence[int]) -> Iterable[Shard]:
        """Each has the samples too, which show the matcher how true pairs and unrelated records look."""
        samples = (
            "SELECT unnest([a, b]) FROM plain WHERE is_sampled UNION ALL SELECT number FROM lone WHERE "
            "is_sampled"
        )
        self.work.rows(f"CREATE OR REPLACE TABLE sampled AS FROM records WHERE number IN ({samples})")
        sampled = [id for (id,) in self.work.rows("SELECT id FROM sampled WHERE place = 0")]
        for number in steps(numbers, "Matching", "shard") if len(numbers) > 1 else numbers:
            members = f"SELECT number FROM shards WHERE shard = {number} UNION ALL SELECT number FROM sampled"
            queries = (
                f"SELECT * EXCLUDE (number) FROM source{place} WHERE number IN ({members}) ORDER BY number"
                for place in range(len(self.tables))
            )
            yield Shard(
                number, [self.work.database.sql(query).to_arrow_table() for query in queries], sampled
            )

    def _keep(self, solved: Solved) -> None:
        work = self.work
        work.database.register("found", solved.results)
        with work.transaction():
            work.stage("results", "SELECT 0 AS shard, * FROM found LIMIT 0")
            work.stage("solved", "SELECT 0 AS shard, '' AS facts LIMIT 0")
            work.rows("INSERT INTO results SELECT ?, * FROM found", solved.number)
            work.rows("INSERT INTO solved VALUES (?, ?)", solved.number, json.dumps(solved.facts))

    def _facts(self) -> list[dict[str, Any]]:
        return [json.loads(facts) for (facts,) in self.work.rows("SELECT facts FROM solved ORDER BY shard")]
