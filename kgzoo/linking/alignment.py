"""What `align` returns: the links, and the evidence behind them."""

import shutil
import tempfile
import weakref
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from kgzoo.compute.search.score_matrix import is_approximate
from kgzoo.files import PathLike
from kgzoo.formats.graphs import Reading
from kgzoo.formats.iris import DEFAULT_BASES, check_iris
from kgzoo.formats.link_files import Publishing, ScoredLink, write_links
from kgzoo.formats.merged import GRAPH_FORMATS, MergedRow, check_merged_name, merged_table, write_merged_graph
from kgzoo.formats.packed import extension
from kgzoo.formats.review_sheet import Review
from kgzoo.formats.sssom import NO_LICENSE
from kgzoo.formats.table_writer import data_frame, write_table
from kgzoo.graph.graph import SIDES
from kgzoo.linking.project import Project
from kgzoo.linking.request import Outcome
from kgzoo.matching.findings import AlignedRelation
from kgzoo.review.explanation import Explanation
from kgzoo.review.sheet import write_questions
from kgzoo.store.changes import ADDED, Change, counts, differences
from kgzoo.store.file import opened


class Alignment:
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

    def __init__(
        self,
        readings: Sequence[Reading],
        outcome: Outcome,
        store: Path | Callable[[Path], None],
        changes: list[Change] | None = None,
    ) -> None:
        """`store` is the user's, or else writes one for the time being when the evidence is asked for."""
        self._readings, self._outcome, self._store, self._changes = readings, outcome, store, changes
        self._verdicts, self._problem = outcome.verdicts, outcome.verdicts.problem
        self.threshold = outcome.verdicts.threshold
        self.links: list[ScoredLink] = list(outcome.verdicts.links)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Counts, the estimated overlap, the model and how the probabilities were fitted."""
        pair, verdicts, decisions = self._problem.pair, self._verdicts, self._outcome.decisions
        sides: dict[str, Any] = {
            side: {
                "source": reading.source,
                "entities": len(entities),
                "unmatched": len(verdicts.unmatched(entities)),
                "duplicates": self._outcome.duplicates.get(side, 0),
                "guesses": reading.notes,
            }
            for side, reading, entities in zip(SIDES, self._readings, pair.sides, strict=True)
        }
        new = verdicts.probabilities[verdicts.accepted]
        return {
            **sides,
            **self._outcome.method,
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
            "changes": counts(self._changes or [])
            | ({ADDED: len(self.links)} if self._changes is None else {}),
        }

    @cached_property
    def changes(self) -> list[Change]:
        """How the links differ from those of the store's last run. On a first run, all are added."""
        return differences([], self.links) if self._changes is None else self._changes

    @cached_property
    def relations(self) -> list[AlignedRelation]:
        """The relations that agree between linked entities, the best attested first."""
        return self._outcome.relations

    @cached_property
    def project(self) -> Project:
        """The `Project` of its store. Without a store it is a temporary one, made on first use."""
        if isinstance(self._store, Path):
            return Project(self._store)
        folder = tempfile.mkdtemp(prefix="kgzoo-")
        self._store(path := Path(folder, "project.db"))
        weakref.finalize(project := Project(path), shutil.rmtree, folder, ignore_errors=True)
        return project

    def candidates(self, top_k: int = 5) -> list[ScoredLink]:
        """Each unseeded left entity's best candidates, best first.

        Args:
            top_k: the most candidates for one entity.
        """
        return sorted(self._verdicts.scored(self._verdicts.best_places(top_k)), key=lambda link: link.left)

    def explain(self, left: str, right: str | None = None) -> Explanation:
        """Why two entities were or were not linked.

        Args:
            left: an identifier of the left graph or, without `right`, of either.
            right: one of the right graph. The default is the best candidate.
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
        write_links(
            Path(path), self.links, Publishing(bases, prefixes or {}, license), self._problem.one_to_one
        )

    def save_merged(self, path: PathLike, *, bases: tuple[str, str] = DEFAULT_BASES) -> None:
        """Write both sides as one: a table with a row for each link and each unmatched entity, or a graph.

        Args:
            path: `.csv`, `.tsv`, `.xlsx` or `.parquet` for a table, and `.ttl` or `.nt` for a graph.
            bases: what to put before each side's plain identifiers in a graph.
        """
        check_merged_name(path := Path(path))
        if extension(path) in GRAPH_FORMATS:
            check_iris(bases)
            left, right = self._readings
            write_merged_graph(path, self.links, left, right, bases, self._problem.one_to_one)
        else:
            write_table(path, *self._merged(), identifiers=(0, 1))

    def to_frame(self, merged: bool = False, library: str = "pandas") -> Any:
        """The links as a data frame, with the columns `left`, `right` and `probability`.

        Args:
            merged: add both sides' columns and the unmatched entities, as `save_merged` does.
            library: `pandas` or `polars`, which must be installed.
        """
        return data_frame(library, *(self._merged() if merged else (ScoredLink._fields, self.links)))

    def save_relations(self, path: PathLike) -> None:
        """Write the relations that agree.

        Args:
            path: the table to write.
        """
        write_table(Path(path), AlignedRelation._fields, self.relations, identifiers=(0, 1))

    def save_candidates(self, path: PathLike, top_k: int = 5) -> None:
        """Write each left entity's best candidates.

        Args:
            path: the table to write.
            top_k: the most candidates for one entity.
        """
        write_table(Path(path), ScoredLink._fields, self.candidates(top_k), identifiers=(0, 1))

    def save_changes(self, path: PathLike) -> None:
        """Write the changes.

        Args:
            path: the table to write.
        """
        write_table(Path(path), Change._fields, self.changes, identifiers=(1, 2))

    def save_report(self, path: PathLike) -> None:
        """Write the report.

        Args:
            path: the HTML file, which needs no other.
        """
        self.project.save_report(path)

    def save_review(self, path: PathLike, size: int = 50) -> int:
        """Put new questions into a review sheet, and return their number.

        Args:
            path: the sheet. If it exists, its answers are kept.
            size: the most new questions.
        """
        if isinstance(self._store, Path):
            return self.project.save_review(path, size)
        review = Review.read(Path(path))
        with opened(self.project.path) as store:
            return write_questions(store, review, size)

    def _merged(self) -> tuple[list[str], list[list[Any]]]:
        pair = self._problem.pair
        left, right = (
            sorted(pair.entities[e] for e in self._verdicts.unmatched(side)) for side in pair.sides
        )
        rows: list[MergedRow] = [
            *self.links,
            *((a, None, None) for a in left),
            *((None, b, None) for b in right),
        ]
        return merged_table(rows, *self._readings)

    def __getstate__(self) -> dict[str, Any]:
        """A copy may outlive a temporary store, so it makes its own."""
        return {name: value for name, value in vars(self).items() if name != "project"}

    def __repr__(self) -> str:
        return f"Alignment({len(self.links)} links, by {self._outcome.method['model']})"
