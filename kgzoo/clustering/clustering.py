"""What `cluster` returns."""

import shutil
import tempfile
import weakref
from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from kgzoo.clustering.project import ClusterProject
from kgzoo.clustering.storing import Inputs, Outcome
from kgzoo.files import PathLike
from kgzoo.formats.cluster_files import Member, write_clusters
from kgzoo.formats.merged import GRAPH_FORMATS, check_merged_name
from kgzoo.formats.merged_clusters import Merger
from kgzoo.formats.packed import extension
from kgzoo.formats.table_writer import data_frame, write_table
from kgzoo.graph.descriptions import role_of
from kgzoo.graph.graph import literal_columns
from kgzoo.review.clusters import DOUBTFUL, ClusterExplanation
from kgzoo.store.file import check_no_store, created_clusters


class Clustering:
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

    def __init__(self, inputs: Inputs, outcome: Outcome, store: Path | None) -> None:
        self._inputs, self._outcome, self._store = inputs, outcome, store
        problem, solution, ids = outcome
        rows = zip(
            ids.tolist(), problem.sources.keys, solution.probabilities.tolist(), problem.wanted, strict=True
        )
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
        problem, sizes = self._outcome.problem, list(map(len, self.clusters.values()))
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
            for name, reading in zip(problem.sources.names, self._inputs.readings, strict=True)
        ]
        return {
            "sources": sources,
            "entities": len(self.members),
            "clusters": len(sizes),
            "alone": sizes.count(1),
            "largest": max(sizes, default=0),
            "expected_precision": round(float(np.mean(new)), 4) if new else None,
            "doubtful": len({member.cluster for member in self.members if member.probability < DOUBTFUL}),
            "conflicts": [[*own.first, *own.second] for own in problem.settled.conflicts],
        }

    @cached_property
    def project(self) -> ClusterProject:
        """The `ClusterProject` of its store. Without a store it is a temporary one, made on first use."""
        if self._store:
            return ClusterProject(self._store)
        folder = tempfile.mkdtemp(prefix="kgzoo-")
        with created_clusters(path := Path(folder, "project.db")) as store:
            self._inputs.write(store, self._outcome.problem, self._outcome.solution)
        weakref.finalize(project := ClusterProject(path), shutil.rmtree, folder, ignore_errors=True)
        return project

    def explain(self, entity: str, other: str | None = None) -> ClusterExplanation:
        """Why two entities are or are not in one cluster.

        Args:
            entity: an identifier, or `SOURCE:IDENTIFIER` where sources share it.
            other: another. The default is its likeliest fellow member, or else its best candidate.
        """
        return self.project.explain(entity, other)

    def save(self, path: PathLike) -> None:
        """Write the members.

        Args:
            path: the table to write.
        """
        check_no_store(Path(path))
        write_clusters(Path(path), self.members)

    def save_merged(self, path: PathLike) -> None:
        """Write one record for each cluster. Conflicting values are kept, with their sources.

        Args:
            path: `.csv`, `.tsv`, `.xlsx` or `.parquet` for a table, and `.ttl` or `.nt` for a graph.
        """
        check_merged_name(path := Path(path))
        check_no_store(path)
        if extension(path) in GRAPH_FORMATS:
            self._merger.write_graph(path)
        else:
            write_table(path, *self._merger.table())

    def to_frame(self, merged: bool = False, library: str = "pandas") -> Any:
        """The members as a data frame.

        Args:
            merged: give one row for each cluster instead, as `save_merged` does.
            library: `pandas` or `polars`, which must be installed.
        """
        return data_frame(library, *(self._merger.table() if merged else (Member._fields, self.members)))

    @property
    def _merger(self) -> Merger:
        sources = self._outcome.problem.sources
        # A source's only kind of name is the same column as another's.
        naming = (
            [p for p in literal_columns(graph) if role_of(p, graph.name_roles) == "name"]
            for graph in sources.graphs
        )
        names = sorted(own[0] for own in naming if len(own) == 1)
        alike = [pair[:2] for pair in self._outcome.solution.fields] + [(names[0], name) for name in names]
        return Merger(self.clusters, dict(zip(sources.names, self._inputs.readings, strict=True)), alike)

    def __getstate__(self) -> dict[str, Any]:
        """A copy may outlive a temporary store, so it makes its own."""
        return {name: value for name, value in vars(self).items() if name != "project"}

    def __repr__(self) -> str:
        return f"Clustering({len(self.members)} entities in {len(self.clusters)} clusters)"
