"""A stored project, from Python."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self, cast

from kgzoo.errors import KgzooError, listed, unknown
from kgzoo.files import PathLike, check_outputs
from kgzoo.formats.cells import flattened
from kgzoo.formats.cluster_files import Member, write_clusters
from kgzoo.formats.graphs import GraphInput
from kgzoo.formats.iris import DEFAULT_BASES
from kgzoo.formats.link_files import Publishing, ScoredLink, write_links
from kgzoo.formats.packed import write_text
from kgzoo.formats.review_sheet import NO, YES, Review
from kgzoo.formats.sssom import NO_LICENSE
from kgzoo.formats.table_writer import destination, file_of
from kgzoo.graph.graph import LEFT, RIGHT, SIDES
from kgzoo.linking.decisions import by_key, keys_in_sheet, sides_in_sheet
from kgzoo.linking.flow import learn, saved_matcher
from kgzoo.linking.identifiers import Directory, find, find_member, find_pair
from kgzoo.linking.lookup import Lookup
from kgzoo.linking.matches import read_records
from kgzoo.linking.options import texts
from kgzoo.linking.searcher import Match
from kgzoo.review import clusters
from kgzoo.review.case import explanation_of
from kgzoo.review.clusters import ClusterExplanation
from kgzoo.review.explanation import Explanation
from kgzoo.review.report import format_report
from kgzoo.review.sheet import write_with_answers
from kgzoo.store import changes, decisions, edits, evidence
from kgzoo.store.changes import Change, Move
from kgzoo.store.decisions import Decision
from kgzoo.store.file import check_no_store, opened
from kgzoo.store.store import CLUSTERS, LINKS

logger = logging.getLogger(__name__)


class Project:
    """A store. It needs no input, and shows the file as it is now.

    For a store that `kgzoo.cluster` has written, it gives a `ClusterProject`.

    Args:
        path: the store.

    Example:
        >>> left, right = [("ada", "name", "Ada Lovelace")], [("p1", "name", "Lovelace, Ada")]
        >>> _ = kgzoo.align(left, right, values="name", store="project.db")
        >>> project = kgzoo.Project("project.db")
        >>> project.answer("ada", "p1", True)
        >>> project.links
        [ScoredLink(left='ada', right='p1', probability=1.0)]
    """

    def __new__(cls, path: PathLike) -> Self:
        with opened(Path(path), kind=CLUSTERS if cls is ClusterProject else None) as store:
            return cast(Self, super().__new__(ClusterProject if store.kind == CLUSTERS else cls))

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).absolute()
        self._lookup, self._warned_of = Lookup(self.path), set[str]()

    def __getnewargs__(self) -> tuple[Path]:
        return (self.path,)

    @property
    def links(self) -> list[ScoredLink]:
        """The links as the threshold and all answers so far have them, surest first."""
        with opened(self.path, kind=LINKS) as store:
            return store.links()

    @property
    def settings(self) -> dict[str, Any]:
        """The `sources`, the `threshold`, and the options that bear on the probabilities."""
        with opened(self.path) as store:
            return {name: value for name, value in store.fact("settings").items() if name != "learned"} | {
                "sources": list(store.sources.values()),
                "threshold": store.fact("threshold"),
            }

    @property
    def weights(self) -> dict[str, float]:
        """The log-odds that the model has learned a point of each feature to be worth."""
        with opened(self.path) as store:
            return {feature.name: feature.weight for feature in evidence.features(store)}

    @property
    def decisions(self) -> list[Decision]:
        """The answers, then the seeds: each a `left`, `right`, `answer`, `origin`, `time` and `is_gone`."""
        with opened(self.path) as store:
            return decisions.answers(store) + decisions.seeds(store)

    @property
    def history(self) -> list[Decision]:
        """Every answer ever given, the oldest first. Where one was taken back, `answer` is None."""
        with opened(self.path) as store:
            return decisions.history(store)

    @property
    def changes(self) -> list[Change] | list[Move]:
        """What the last update or learning run did to the links or clusters that were on show before."""
        with opened(self.path) as store:
            return changes.last_changes(store)

    def record(self, side: str, identifier: str) -> list[tuple[str, str]]:
        """An entity's values, each with its column or predicate.

        Args:
            side: `left` or `right`, or the name of a clustered source.
            identifier: the entity.

        Returns:
            Pairs of a column or predicate and a text.
        """
        with opened(self.path) as store:
            if side not in store.sources:
                raise unknown("side", side, store.sources)
            return find(store, side, identifier).values

    def explain(self, left: str, right: str | None = None) -> Explanation:
        """Why two entities are or are not linked.

        Args:
            left: an identifier of the left graph or, without `right`, of either.
            right: one of the right graph. The default is the best candidate.

        Returns:
            An `Explanation`.
        """
        with opened(self.path) as store:
            return explanation_of(store, *find_pair(store, left, right))

    def match(self, record: Mapping[str, Any], top_k: int = 5) -> list[Match]:
        """Look for a record among a link store's right side, or among a cluster store's records.

        The store is not changed. The first call reads its index, so later ones are faster.

        Args:
            record: values by column. It may have only some of the columns, of any of the store's sources.
            top_k: the most candidates to give.

        Returns:
            A `Match` for each candidate, best first. There is no match unless the first `is_match`.
        """
        if not isinstance(record, Mapping):
            raise KgzooError(f"A record is a dictionary of values by column, not {record!r:.80}.")
        return self._matches([flattened(record)], top_k)[0]

    def match_all(
        self,
        records: GraphInput,
        top_k: int = 5,
        *,
        id: str | Sequence[str] = (),
        encoding: str | None = None,
    ) -> dict[str, list[Match]]:
        """As `match`, for each of many records. It is much faster than a call for each, and gives the same.

        Args:
            records: anything that `align` takes as a side.
            top_k: the most candidates for one record.
            id: the column that holds the records' ids. By default it is found.
            encoding: that of a text file which is not UTF-8.

        Returns:
            Each record's candidates, by its identifier.
        """
        columns = {title for titles in self._lookup.columns().titles.values() for title in titles}
        read = read_records(records, texts(id), self.settings["id"], encoding, columns)
        return dict(zip(read, self._matches(list(read.values()), top_k), strict=True))

    def _matches(self, records: Sequence[Mapping[str, str]], top_k: int) -> list[list[Match]]:
        matches = self._lookup.match(records, top_k)
        unknown = {
            heading for headings in set(map(tuple, records)) for heading in self._lookup.unknown(headings)
        }
        if unknown - self._warned_of:
            logger.warning(
                "Warning: the store has no column like %s, so that is left out.", listed(sorted(unknown))
            )
            self._warned_of |= unknown
        return matches

    def save_matcher(self, path: PathLike) -> None:
        """Write what the project has learned, without its records, for the `learned_from` of another.

        Args:
            path: the JSON file. It shows the columns' headings and roles, the options, and a weight for each.
        """
        check_no_store(Path(path))
        saved_matcher(self.path).write(Path(path))

    def answer(self, left: str, right: str, same: bool | None) -> None:
        """Save an answer. A yes takes the place of an earlier yes on either entity.

        Args:
            left: an identifier of the left graph.
            right: one of the right graph.
            same: whether they are the same thing. None takes an answer back.
        """
        if same not in (True, False, None):
            raise KgzooError(f"An answer is True, False or None, not {same!r}.")
        with opened(self.path, write=True, kind=LINKS) as store:
            ends = find(store, LEFT, left).number, find(store, RIGHT, right).number
            decisions.give(store, {ends: None if same is None else YES if same else NO}, decisions.PYTHON)

    def undo(self) -> bool:
        """Take back the last answer, split or join. If that has been learned from, it learns again.

        Returns:
            Whether there was one.
        """
        with opened(self.path, write=True) as store:
            undone = decisions.undo(store)
        if undone and undone.has_taught:
            self.learn()
        return undone is not None

    def learn(self) -> list[Change] | list[Move]:
        """Solve the stored sources again with all answers and edits.

        Returns:
            How that changed the links or the clusters.
        """
        return learn(self.path)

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
        check_outputs([file_of(output := destination(path))], [self.path])
        with opened(self.path) as store:
            links, one_to_one = store.links(), store.fact("one_to_one")
        write_links(output, links, Publishing(bases, prefixes or {}, license), one_to_one)

    def save_report(self, path: PathLike) -> None:
        """Write the report.

        Args:
            path: the HTML file, which needs no other.
        """
        check_no_store(Path(path))
        with opened(self.path) as store:
            write_text(Path(path), format_report(store))

    def save_review(self, path: PathLike, size: int = 50) -> int:
        """Take a sheet's answers, and give it the store's and new questions.

        Args:
            path: the sheet, which is made if it is not there.
            size: the most new questions.

        Returns:
            The number of new questions.
        """
        review = Review.read(Path(path))
        with opened(self.path, write=True) as store:
            if store.kind == LINKS:
                known = [
                    set(store.column("SELECT identifier FROM entities WHERE side = ?", side))
                    for side in SIDES
                ]
                keys = sides_in_sheet(review.marks, known, store.fact("bases"))
            else:
                keys = keys_in_sheet(review.marks, Directory(store.keys()))
            before = decisions.last_entry(store)
            decisions.take_sheet(store, by_key(review.marks, keys))
            moves_members = store.kind == CLUSTERS and decisions.last_entry(store) > before
        if moves_members:
            self.learn()
        # The answers are safe in the store before the sheet says that they are.
        with opened(self.path) as store:
            return write_with_answers(store, review, size, keys)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.path)!r})"


class ClusterProject(Project):
    """The `Project` of a store of clusters. An entity is an identifier, or `SOURCE:IDENTIFIER`.

    Args:
        path: the store.

    Example:
        >>> people = [{"id": "a", "name": "Ada Lovelace"}, {"id": "b", "name": "Augusta King"}]
        >>> _ = kgzoo.cluster(people, store="people.db")
        >>> project = kgzoo.ClusterProject("people.db")
        >>> project.join("a", "b")
        1
        >>> project.members[1]
        Member(source='1', id='b', cluster=1, probability=1.0)
    """

    @property
    def members(self) -> list[Member]:
        """Every entity, as all splits and joins so far have it."""
        with opened(self.path) as store:
            return store.members()

    def explain(self, entity: str, other: str | None = None) -> ClusterExplanation:  # type: ignore[override]
        """Why two entities are or are not in one cluster.

        Args:
            entity: the one to explain.
            other: another. The default is its likeliest fellow member, or else its best candidate.

        Returns:
            A `ClusterExplanation`.
        """
        with opened(self.path) as store:
            return clusters.explanation_of(
                store, find_member(store, entity), None if other is None else find_member(store, other)
            )

    def join(self, *entities: str) -> int:
        """Make one cluster of the entities' clusters. All its members are then certain.

        Args:
            entities: one or more. One alone confirms its cluster.

        Returns:
            The cluster's id.
        """
        if not entities:
            raise KgzooError("Name the entities whose clusters are one thing.")
        with opened(self.path, write=True) as store:
            return edits.join(
                store, {find_member(store, entity).cluster for entity in entities}, decisions.PYTHON
            )

    def split(self, *entities: str) -> int:
        """Move members out of their cluster into a new one.

        Args:
            entities: some members of one cluster.

        Returns:
            The new cluster's id.
        """
        with opened(self.path, write=True) as store:
            return edits.split(
                store, [{find_member(store, entity).entity for entity in entities}], decisions.PYTHON
            )[0]

    def save(self, path: PathLike) -> None:  # type: ignore[override]
        """Write the members.

        Args:
            path: the table to write.
        """
        check_outputs([file_of(output := destination(path))], [self.path])
        write_clusters(output, self.members)
