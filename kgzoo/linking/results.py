"""What `align` and `cluster` return."""

import shutil
import tempfile
import weakref
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from kgzoo.compute.search.score_matrix import is_approximate
from kgzoo.files import PathLike
from kgzoo.formats.cluster_files import Member
from kgzoo.formats.iris import DEFAULT_BASES
from kgzoo.formats.link_files import Publishing, ScoredLink, write_links
from kgzoo.formats.merged import Merger
from kgzoo.formats.review_sheet import Review
from kgzoo.formats.sssom import NO_LICENSE
from kgzoo.formats.table_writer import data_frame, destination, write_table
from kgzoo.graph.descriptions import role_of
from kgzoo.graph.graph import SIDES, literal_columns
from kgzoo.linking.clusters import Clusters
from kgzoo.linking.flow import Finished, R
from kgzoo.linking.links import Links
from kgzoo.linking.project import ClusterProject, Project
from kgzoo.linking.storing import write_new
from kgzoo.matching.findings import AlignedRelation
from kgzoo.review.clusters import ClusterExplanation
from kgzoo.review.explanation import Explanation
from kgzoo.review.members import DOUBTFUL
from kgzoo.review.sheet import write_questions
from kgzoo.runtime import rarer_collections
from kgzoo.store.changes import ADDED, Change, Move, counts, differences, moves
from kgzoo.store.file import check_no_store, opened

P = TypeVar("P", bound=Project)


class _Result(ABC, Generic[R]):
    def __init__(self, finished: Finished[R]) -> None:
        self._finished, self._resolver, self._sources = finished, finished.resolver, finished.resolver.sources

    def _project(self, kind: type[P]) -> P:
        if self._finished.store:
            return kind(self._finished.store)
        folder = tempfile.mkdtemp(prefix="kgzoo-")
        with rarer_collections():
            write_new(path := Path(folder, "project.db"), self._resolver, self._finished.stated)
        weakref.finalize(project := kind(path), shutil.rmtree, folder, ignore_errors=True)
        return project

    @cached_property
    @abstractmethod
    def project(self) -> Project: ...

    def save_report(self, path: PathLike) -> None:
        """Write the report.

        Args:
            path: the HTML file, which needs no other.
        """
        self.project.save_report(path)

    def save_review(self, path: PathLike, size: int = 50) -> int:
        """Put new questions into a review sheet.

        Args:
            path: the sheet. If it exists, its answers are kept.
            size: the most new questions.

        Returns:
            The number of new questions.
        """
        if self._finished.store:
            return self.project.save_review(path, size)
        review = Review.read(Path(path))
        with opened(self.project.path) as store:
            return write_questions(store, review, size)

    def save_provenance(self, path: PathLike, *, keep: Mapping[str, str] | None = None) -> None:
        """Write a row for each value of each merged record, with its source and whether it is the one kept.

        Args:
            path: the table to write.
            keep: by column, the rule that chooses its value, such as `newest:updated`.
        """
        self._write(path, *self._merger(keep).provenance(), identifiers=())

    def _write(
        self, path: PathLike, header: Sequence[str], rows: Iterable[Sequence[Any]], identifiers: Sequence[int]
    ) -> None:
        check_no_store(output := destination(path))
        write_table(output, header, rows, identifiers)

    def _merger(self, keep: Mapping[str, str] | None) -> Merger:
        # A source's only kind of name is the same column as another's.
        graphs = self._sources.graphs
        naming = (
            [p for p in literal_columns(graph) if role_of(p, graph.name_roles) == "name"]
            for graph in graphs.values()
        )
        names = sorted(predicates[0] for predicates in naming if len(predicates) == 1)
        alike = [pair[:2] for pair in self._resolver.facts["fields"]] + [(names[0], name) for name in names]
        return self._groups(alike).keep(keep or {}, {name: graph.styles for name, graph in graphs.items()})

    @abstractmethod
    def _groups(self, alike: Sequence[Sequence[str]]) -> Merger: ...

    def __getstate__(self) -> dict[str, Any]:
        """A copy may outlive a temporary store, so it makes its own."""
        return {name: value for name, value in vars(self).items() if name != "project"}


class Alignment(_Result[Links]):
    """The links between two graphs, as `kgzoo.align` found them.

    Attributes:
        links: the seeds, at probability 1, and the new links, surest first. Each has `left`, `right`
            and `probability`.
        threshold: the least probability of a new link.

    Example:
        >>> left, right = [("ada", "name", "Ada Lovelace")], [("p1", "name", "Lovelace, Ada")]
        >>> alignment = kgzoo.align(left, right, values="name")
        >>> alignment.explain("ada").reason
        'its probability reaches the threshold'
        >>> alignment.save("links.tsv")
    """

    def __init__(self, finished: Finished[Links]) -> None:
        super().__init__(finished)
        self._verdicts, self._facts = finished.resolver.verdicts, finished.resolver.facts
        self.threshold = self._verdicts.threshold
        self.links: list[ScoredLink] = list(self._verdicts.links)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Counts, the estimated overlap, the model and how the probabilities were fitted."""
        pair, verdicts, decisions = self._verdicts.pair, self._verdicts, self._resolver.settled
        sides: dict[str, Any] = {
            side: {
                "source": reading.source,
                "entities": len(entities),
                "unmatched": len(verdicts.unmatched(entities)),
                "duplicates": self._facts["duplicates"].get(side, 0),
                "guesses": reading.notes,
            }
            for side, reading, entities in zip(
                SIDES, self._sources.readings.values(), pair.sides, strict=True
            )
        }
        new, changes = verdicts.probabilities[verdicts.accepted], self._finished.changes
        return {
            **sides,
            **{key: self._facts["method"][key] for key in ("model", "reason", "calibration")},
            "approximate": is_approximate(pair.sides),
            "threshold": self.threshold,
            "links": len(self.links),
            "new_links": len(new),
            "expected_precision": round(float(new.mean()), 4) if len(new) else None,
            "expected_links": round(verdicts.expected_links, 1),
            "overlap": round(float(verdicts.overlap), 4),
            "seem_to_overlap": verdicts.seem_to_overlap,
            "seeds": len(decisions.seeds),
            "confirmed": len(decisions.confirmed),
            "rejected": len(decisions.rejected),
            "conflicts": [list(link) for link in decisions.conflicts],
            "gone": [list(link) for link in decisions.gone],
            "changes": counts([]) | {ADDED: len(self.links)} if changes is None else counts(changes),
        }

    @cached_property
    def changes(self) -> list[Change]:
        """How the links differ from those of the store's last run. On a first run, all are added."""
        return differences([], self.links) if self._finished.changes is None else self._finished.changes

    @cached_property
    def relations(self) -> list[AlignedRelation]:
        """The relations that agree between linked entities, the best attested first."""
        return list(map(AlignedRelation._make, self._facts["relations"]))

    @cached_property
    def project(self) -> Project:
        """The `Project` of its store. Without a store it is a temporary one, made on first use."""
        return self._project(Project)

    def candidates(self, top_k: int = 5) -> list[ScoredLink]:
        """Each unseeded left entity's best candidates, best first.

        Args:
            top_k: the most candidates for one entity.

        Returns:
            A `ScoredLink` for each, by left entity.
        """
        return sorted(self._verdicts.scored(self._verdicts.best_places(top_k)), key=lambda link: link.left)

    def explain(self, left: str, right: str | None = None) -> Explanation:
        """Why two entities were or were not linked.

        Args:
            left: an identifier of the left graph or, without `right`, of either.
            right: one of the right graph. The default is the best candidate.

        Returns:
            An `Explanation`.
        """
        return self.project.explain(left, right)

    def save(
        self,
        path: PathLike,
        *,
        bases: tuple[str, str] = DEFAULT_BASES,
        prefixes: Mapping[str, str] | None = None,
        license: str = NO_LICENSE,
    ) -> None:
        """Write the links.

        Args:
            path: the file. Its extension chooses the format.
            bases: what to put before each side's plain identifiers, where a format needs IRIs.
            prefixes: namespaces by prefix, for SSSOM.
            license: the IRI of a licence, for SSSOM.
        """
        check_no_store(output := destination(path))
        write_links(output, self.links, Publishing(bases, prefixes or {}, license), self._verdicts.one_to_one)

    def save_merged(
        self, path: PathLike, *, bases: tuple[str, str] = DEFAULT_BASES, keep: Mapping[str, str] | None = None
    ) -> None:
        """Write both sides as one: a table with a row for each link and each unmatched entity, or a graph.

        Args:
            path: `.csv`, `.tsv`, `.xlsx` or `.parquet` for a table, and `.ttl` or `.nt` for a graph.
            bases: what to put before each side's plain identifiers in a graph.
            keep: by column, the rule that chooses its value, such as `newest:updated`.
        """
        check_no_store(output := destination(path))
        self._merger(keep).write(output, bases)

    def to_frame(
        self, merged: bool = False, library: str = "pandas", *, keep: Mapping[str, str] | None = None
    ) -> Any:
        """The links as a data frame, with the columns `left`, `right` and `probability`.

        Args:
            merged: add both sides' columns and the unmatched entities, as `save_merged` does.
            library: `pandas` or `polars`, which must be installed.
            keep: by column, the rule that chooses its value, such as `newest:updated`.

        Returns:
            A data frame of that library.
        """
        return data_frame(
            library, *(self._merger(keep).table() if merged else (ScoredLink._fields, self.links))
        )

    def save_relations(self, path: PathLike) -> None:
        """Write the relations that agree.

        Args:
            path: the table to write.
        """
        self._write(path, AlignedRelation._fields, self.relations, identifiers=(0, 1))

    def save_candidates(self, path: PathLike, top_k: int = 5) -> None:
        """Write each left entity's best candidates.

        Args:
            path: the table to write.
            top_k: the most candidates for one entity.
        """
        self._write(path, ScoredLink._fields, self.candidates(top_k), identifiers=(0, 1))

    def save_changes(self, path: PathLike) -> None:
        """Write the changes.

        Args:
            path: the table to write.
        """
        self._write(path, Change._fields, self.changes, identifiers=(1, 2))

    def _groups(self, alike: Sequence[Sequence[str]]) -> Merger:
        pair = self._verdicts.pair
        unmatched = [sorted(pair.entities[e] for e in self._verdicts.unmatched(side)) for side in pair.sides]
        return Merger.of_links(
            self._sources.readings, self.links, unmatched, self._verdicts.one_to_one, alike
        )

    def __repr__(self) -> str:
        return f"Alignment({len(self.links)} links, by {self._facts['method']['model']})"


class Clustering(_Result[Clusters]):
    """The clusters that `kgzoo.cluster` found.

    Attributes:
        members: every entity, each with its `source`, `id`, `cluster` and `probability`. That is the
            probability of being the same thing as most of the cluster's others or, for a lone one, of
            being alone.

    Example:
        >>> shop = [{"id": "s1", "name": "Ada Lovelace"}, {"id": "s2", "name": "Alan Turing"}]
        >>> post = [{"id": "p1", "name": "Lovelace, Ada"}]
        >>> found = kgzoo.cluster(shop, post, names=["shop", "post"], clean=True)
        >>> [[member.id for member in members] for members in found.clusters.values()]
        [['p1', 's1'], ['s2']]
        >>> found.save("clusters.tsv")
    """

    def __init__(self, finished: Finished[Clusters]) -> None:
        super().__init__(finished)
        ids, probabilities = self._resolver.ids.tolist(), self._resolver.probabilities.tolist()
        rows = zip(ids, self._sources.keys, probabilities, self._sources.wanted, strict=True)
        self.members = [Member(*key, cluster, p) for cluster, key, p, is_wanted in sorted(rows) if is_wanted]

    @cached_property
    def clusters(self) -> dict[int, list[Member]]:
        """The members by cluster."""
        clusters: dict[int, list[Member]] = {}
        for member in self.members:
            clusters.setdefault(member.cluster, []).append(member)
        return clusters

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Counts, the expected share of members that are right, and the decisions that were set aside."""
        sizes = list(map(len, self.clusters.values()))
        new = [p for _, _, cluster, p in self.members if len(self.clusters[cluster]) > 1 and p < 1]
        entities = Counter(member.source for member in self.members)
        things = Counter(source for source, _ in {(member.source, member.cluster) for member in self.members})
        sources = [
            {
                "source": name,
                "entities": entities[name],
                "duplicates": entities[name] - things[name],
                "guesses": reading.notes,
            }
            for name, reading in self._sources.readings.items()
        ]
        return {
            "sources": sources,
            "entities": len(self.members),
            "clusters": len(sizes),
            "alone": sizes.count(1),
            "largest": max(sizes, default=0),
            "expected_precision": round(float(np.mean(new)), 4) if new else None,
            "doubtful": len({member.cluster for member in self.members if member.probability < DOUBTFUL}),
            "conflicts": [[*conflict.first, *conflict.second] for conflict in self._resolver.conflicts],
            "changes": counts(self._finished.changes)
            if self._finished.changes is not None
            else counts([]) | {ADDED: len(self.members)},
        }

    @cached_property
    def changes(self) -> list[Move]:
        """The entities that are new, gone or in another cluster since the store's last run.

        At first, all are new.
        """
        return moves([], self.members) if self._finished.changes is None else self._finished.changes

    @cached_property
    def project(self) -> ClusterProject:
        """The `ClusterProject` of its store. Without a store it is a temporary one, made on first use."""
        return self._project(ClusterProject)

    def explain(self, entity: str, other: str | None = None) -> ClusterExplanation:
        """Why two entities are or are not in one cluster.

        Args:
            entity: an identifier, or `SOURCE:IDENTIFIER` where sources share it.
            other: another. The default is its likeliest fellow member, or else its best candidate.

        Returns:
            A `ClusterExplanation`.
        """
        return self.project.explain(entity, other)

    def save(self, path: PathLike) -> None:
        """Write the members.

        Args:
            path: the table to write.
        """
        self._write(path, Member._fields, self.members, identifiers=(0, 1))

    def save_changes(self, path: PathLike) -> None:
        """Write the changes.

        Args:
            path: the table to write.
        """
        self._write(path, Move._fields, self.changes, identifiers=(1, 2))

    def save_merged(self, path: PathLike, *, keep: Mapping[str, str] | None = None) -> None:
        """Write one record for each cluster. Conflicting values are kept, with their sources.

        Args:
            path: `.csv`, `.tsv`, `.xlsx` or `.parquet` for a table, and `.ttl` or `.nt` for a graph.
            keep: by column, the rule that chooses its value, such as `newest:updated`.
        """
        check_no_store(output := destination(path))
        self._merger(keep).write(output)

    def to_frame(
        self, merged: bool = False, library: str = "pandas", *, keep: Mapping[str, str] | None = None
    ) -> Any:
        """The members as a data frame.

        Args:
            merged: give one row for each cluster instead, as `save_merged` does.
            library: `pandas` or `polars`, which must be installed.
            keep: by column, the rule that chooses its value, such as `newest:updated`.

        Returns:
            A data frame of that library.
        """
        return data_frame(
            library, *(self._merger(keep).table() if merged else (Member._fields, self.members))
        )

    def _groups(self, alike: Sequence[Sequence[str]]) -> Merger:
        return Merger.of_clusters(self._sources.readings, self.clusters, alike)

    def __repr__(self) -> str:
        return f"Clustering({len(self.members)} entities in {len(self.clusters)} clusters)"
