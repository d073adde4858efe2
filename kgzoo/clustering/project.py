"""A stored clustering project, from Python."""

from pathlib import Path

from kgzoo.clustering.directory import Directory
from kgzoo.clustering.storing import learn
from kgzoo.errors import KgzooError
from kgzoo.files import PathLike, check_outputs
from kgzoo.formats.cluster_files import Member, write_clusters
from kgzoo.review.clusters import ClusterExplanation, explanation_of
from kgzoo.store import edits
from kgzoo.store.clusters import ClusterStore, Placed
from kgzoo.store.decisions import PYTHON
from kgzoo.store.file import opened_clusters


class ClusterProject:
    """A store that `kgzoo.cluster` has written. An entity is an identifier, or `SOURCE:IDENTIFIER`.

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

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).absolute()
        with opened_clusters(Path(path)):
            pass

    @property
    def members(self) -> list[Member]:
        """Every entity, as all splits and joins so far have it."""
        with opened_clusters(self.path) as store:
            return store.members()

    def explain(self, entity: str, other: str | None = None) -> ClusterExplanation:
        """Why two entities are or are not in one cluster.

        Args:
            entity: the one to explain.
            other: another. The default is its likeliest fellow member, or else its best candidate.
        """
        with opened_clusters(self.path) as store:
            return explanation_of(store, find(store, entity), None if other is None else find(store, other))

    def join(self, *entities: str) -> int:
        """Make one cluster of the entities' clusters, and return its id. All its members are then certain.

        Args:
            entities: one or more. One alone confirms its cluster.
        """
        if not entities:
            raise KgzooError("Name the entities whose clusters are one thing.")
        with opened_clusters(self.path, write=True) as store:
            return edits.join(store, {find(store, entity).cluster for entity in entities}, PYTHON)

    def split(self, *entities: str) -> int:
        """Move members out of their cluster into a new one, and return its id.

        Args:
            entities: some members of one cluster.
        """
        with opened_clusters(self.path, write=True) as store:
            return edits.split(store, {find(store, entity).entity for entity in entities}, PYTHON)

    def undo(self) -> bool:
        """Take back the last split or join, and return whether there was one."""
        with opened_clusters(self.path, write=True) as store:
            return edits.undo(store) is not None

    def learn(self) -> None:
        """Cluster the stored sources again, with all splits and joins."""
        learn(self.path)

    def save(self, path: PathLike) -> None:
        """Write the members.

        Args:
            path: the table to write.
        """
        check_outputs([Path(path)], [self.path])
        write_clusters(Path(path), self.members)

    def __repr__(self) -> str:
        return f"ClusterProject({str(self.path)!r})"


def find(store: ClusterStore, text: str) -> Placed:
    """All identifiers are read only if no source has this very one."""
    exact = [(source, text) for source in store.sources if store.number(source, text)]
    number = store.number(*Directory(exact or store.keys()).get(text))
    if number and (placed := store.placed(store.entity(number))):
        return placed
    raise KgzooError(f"{text} is not in the data any more. The store keeps the decisions about it.")
