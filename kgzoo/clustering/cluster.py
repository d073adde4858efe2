"""From a user's sources to clusters."""

import os
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from kgzoo.clustering.clustering import Clustering
from kgzoo.clustering.directory import Directory, seeds_in
from kgzoo.clustering.problem import Problem, Request
from kgzoo.clustering.sources import Sources
from kgzoo.clustering.storing import Inputs
from kgzoo.errors import KgzooError
from kgzoo.files import PathLike
from kgzoo.formats.cluster_files import read_grouping
from kgzoo.formats.draft import ReadOptions
from kgzoo.formats.graphs import GraphInput, read_side
from kgzoo.graph.graph import LEFT
from kgzoo.linking.align import check_options, checked_encoder, texts
from kgzoo.runtime import rarer_collections
from kgzoo.store.file import created_clusters, whole_if_new

LEAST_THRESHOLD = 0.5
"""A member that is less likely than this belongs elsewhere."""


@rarer_collections()
def cluster(
    *sources: GraphInput,
    names: Sequence[str] | None = None,
    clean: bool = False,
    seeds: Any = None,
    threshold: float = 0.5,
    types: str | Sequence[str] = (),
    values: str | Collection[str] = (),
    id: str | Sequence[str] = (),
    ignore: str | Sequence[str] = (),
    must_agree: str | Sequence[str] = (),
    same_as: bool = True,
    store: PathLike | None = None,
    encoder: PathLike | None = None,
) -> Clustering:
    """Put the entities of one source or of many into clusters, and return the `Clustering`.

    Args:
        sources: each is anything that `align` takes as a side. They may also come as one list of paths or
            of data frames.
        names: what to call the sources. By default a path is called so, and any other by its place from 1.
        clean: no source has duplicates of its own, so no cluster has two members from one.
        seeds: known links or clusters, as `score` takes them. A link of probability 0 is a rejection.
        threshold: the least probability of a member, from 0.5 to 1.
        types: answer only for entities of these classes.
        values: the predicates of a triple table whose objects are values. By default they are found.
        id: the column of a record table that holds its ids, or one for each table that differs.
        ignore: the columns that are no evidence.
        must_agree: columns or predicates, each `NAME` or its names in different sources joined by `=`.
            Every two members that both have one share a value in it.
        same_as: take the sources' `owl:sameAs` statements about their entities as seeds.
        store: the file that keeps the project. If it exists, its decisions hold and its ids are kept.
        encoder: a sentence encoder's Hugging Face name or folder, to compare sources by meaning too.

    Example:
        >>> people = [
        ...     {"id": "a", "name": "Ada Lovelace", "born": "1815-12-10"},
        ...     {"id": "b", "name": "Alan Turing", "born": "1912-06-23"},
        ...     {"id": "c", "name": "Lovelace, Ada", "born": "10 December 1815"},
        ... ]
        >>> [(member.id, member.cluster) for member in kgzoo.cluster(people).members]
        [('a', 1), ('c', 1), ('b', 2)]
    """
    if not LEAST_THRESHOLD <= threshold <= 1:
        raise KgzooError(f"The threshold of a cluster is a probability from 0.5 to 1, not {threshold}.")
    given = _unpacked(sources)
    names = _names(given, names)
    request = Request(
        bool(clean), texts(types), texts(must_agree), float(threshold), checked_encoder(encoder)
    )
    options, path = (
        ReadOptions(texts(values), texts(id), texts(ignore)),
        Path(store).absolute() if store else None,
    )
    if path and path.exists():
        with created_clusters(path):  # Any other file is refused before the sources are read.
            pass
    grouping = None if seeds is None else read_grouping(seeds, "the seeds")
    readings = [
        read_side(own, LEFT, options, f"source {name}") for own, name in zip(given, names, strict=True)
    ]
    check_options(options, readings)
    prepared, stated = Sources.prepare(names, readings, request.clean)
    known = seeds_in(grouping, Directory(prepared.keys), names) if grouping else None
    inputs = Inputs(readings, Problem(prepared, request), known, stated if same_as else [])
    if not path:
        return Clustering(inputs, inputs.solve(), None)
    with whole_if_new(path) as target:
        return Clustering(inputs, inputs.update(target), path)


def _unpacked(sources: Sequence[Any]) -> Sequence[Any]:
    if len(sources) == 1 and isinstance(sources[0], list | tuple):
        are_sources = (isinstance(own, str | os.PathLike) or hasattr(own, "columns") for own in sources[0])
        sources = sources[0] if all(are_sources) else sources
    if not sources:
        raise KgzooError("There is no source. Give a file, a folder, a data frame or records.")
    return sources


def _names(sources: Sequence[Any], names: Sequence[str] | None) -> list[str]:
    paths = {place: os.fspath(own) for place, own in enumerate(sources) if isinstance(own, str | os.PathLike)}
    named = texts(names) if names else [paths.get(place, str(place + 1)) for place in range(len(sources))]
    if len(named) != len(sources):
        raise KgzooError(f"There are {len(sources)} sources and {len(named)} names. Give one name for each.")
    for given in (named, map(os.path.realpath, paths.values())):
        for name, count in Counter(given).items():
            if count > 1:
                raise KgzooError(f"The source {name} is given twice. Once is enough to find its duplicates.")
    return named
