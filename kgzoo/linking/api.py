"""`align` and `cluster`: the one flow, with one resolver or the other."""

import logging
import os
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from kgzoo.errors import KgzooError
from kgzoo.files import PathLike
from kgzoo.formats.addresses import database_table
from kgzoo.formats.graphs import GraphInput
from kgzoo.formats.iris import DEFAULT_BASES
from kgzoo.formats.link_files import LinkInput
from kgzoo.graph.graph import LEFT, RIGHT
from kgzoo.linking.clusters import Clusters
from kgzoo.linking.flow import run
from kgzoo.linking.links import Links
from kgzoo.linking.options import texts
from kgzoo.linking.results import Alignment, Clustering
from kgzoo.matching import duplicates
from kgzoo.store.changes import ChangeLimits
from kgzoo.zoo.registry import Model

logger = logging.getLogger(__name__)


def align(
    left: GraphInput,
    right: GraphInput,
    *,
    seeds: LinkInput | None = None,
    model: Model | None = None,
    threshold: float | None = None,
    types: str | Sequence[str] = (),
    values: str | Collection[str] = (),
    id: str | Sequence[str] = (),
    ignore: str | Sequence[str] = (),
    must_agree: str | Sequence[str] = (),
    same_as: bool | None = None,
    many_to_one: bool | None = None,
    review: PathLike | None = None,
    bases: tuple[str, str] = DEFAULT_BASES,
    settings: Mapping[str, Any] | None = None,
    seed: int | None = None,
    parts: int | None = None,
    ray: str | None = None,
    store: PathLike | None = None,
    encoder: PathLike | None = None,
    roles: Mapping[str, str] | None = None,
    encoding: str | None = None,
    about: str | None = None,
    forget: bool = False,
    learned_from: PathLike | None = None,
    max_drop: float | None = None,
    max_change: float | None = None,
) -> Alignment:
    """Link two graphs.

    Args:
        left: a file, a folder, the address of a database table, a pandas or Polars frame, a dictionary of
            frames by table, a graph of rdflib or networkx, or an iterable of triples or of dictionaries.
        right: the other graph, likewise.
        seeds: known links, as a file or as pairs. One of probability 0 is a rejection.
        model: a name from `kgzoo models`, `FILE.py:NAME` or a `ModelSpec`. By default the graphs decide.
        threshold: the least probability of a link. The default is 0.5.
        types: answer only for entities of these classes.
        values: the predicates of a triple table whose objects are values. By default they are found.
        id: the column of a record table that holds its ids, or one for each table that differs.
        ignore: the columns that are no evidence.
        must_agree: columns or predicates, each `NAME` or `LEFT=RIGHT`. Two entities that both have one
            are linked only if they share a value in it.
        same_as: take the graphs' `owl:sameAs` statements about each other as seeds, which is the default.
        many_to_one: let several left entities share a right one.
        review: a sheet from `Alignment.save_review`, whose answers are honoured.
        bases: what stands before plain identifiers in seeds that are given as IRIs.
        settings: changes to the settings of `model`.
        seed: seeds every random choice.
        parts: how many parts a trained model cuts the graphs into. The default depends on their size.
        ray: the address of a Ray cluster that is to read the files, and search and score the candidates.
        store: the file that keeps the project. If it exists, its decisions hold and it is updated.
        encoder: a sentence encoder's Hugging Face name or folder, to compare the text by its meaning too.
        roles: by column, its role, in place of the one that kgzoo finds. The manual lists the roles.
        encoding: that of the text files which are not UTF-8. By default it is Windows-1252.
        about: the column that names what a row is about. The others then describe that thing loosely.
        forget: leave the store's options behind. Otherwise they hold wherever an argument is None or empty.
        learned_from: another project's store or saved matcher. Its roles, its options and what its answers
            have taught apply here too.
        max_drop: fail, and change nothing, if the store's links would fall by more than this share.
        max_change: likewise, if more than this share of them would be added or removed.

    Returns:
        The `Alignment`.

    Example:
        >>> left = [("ada", "name", "Ada Lovelace"), ("alan", "name", "Alan Turing")]
        >>> right = [("p1", "label", "Turing, Alan"), ("p2", "label", "Lovelace, Ada")]
        >>> sorted(link[:2] for link in kgzoo.align(left, right, values=["name", "label"]).links)
        [('ada', 'p2'), ('alan', 'p1')]
    """
    options = dict(
        threshold=threshold,
        types=types,
        values=values,
        id=id,
        ignore=ignore,
        must_agree=must_agree,
        same_as=same_as,
        model=model,
        settings=settings,
        seed=seed,
        parts=parts,
        encoder=encoder,
        roles=roles,
        encoding=encoding,
        about=about,
        many_to_one=many_to_one,
        bases=bases,
    )
    finished = run(
        Links,
        {LEFT: left, RIGHT: right},
        options,
        seeds=seeds,
        review=review,
        store=store,
        ray=ray,
        forget=forget,
        learned_from=learned_from,
        limits=ChangeLimits(max_drop, max_change),
    )
    duplicates.report(finished.resolver.facts["duplicates"], finished.resolver.verdicts.one_to_one)
    if not finished.resolver.verdicts.seem_to_overlap:
        logger.warning("Warning: the graphs seem not to overlap. If they do, give known pairs with --seeds.")
    return Alignment(finished)


def cluster(
    *sources: GraphInput,
    names: Sequence[str] | None = None,
    clean: bool | None = None,
    seeds: Any = None,
    threshold: float | None = None,
    types: str | Sequence[str] = (),
    values: str | Collection[str] = (),
    id: str | Sequence[str] = (),
    ignore: str | Sequence[str] = (),
    must_agree: str | Sequence[str] = (),
    same_as: bool | None = None,
    store: PathLike | None = None,
    encoder: PathLike | None = None,
    roles: Mapping[str, str] | None = None,
    encoding: str | None = None,
    about: str | None = None,
    forget: bool = False,
    learned_from: PathLike | None = None,
    max_drop: float | None = None,
    max_change: float | None = None,
    model: Model | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int | None = None,
    parts: int | None = None,
    ray: str | None = None,
    review: PathLike | None = None,
) -> Clustering:
    """Put the entities of one source or of many into clusters.

    Args:
        sources: each is anything that `align` takes as a side. They may also come as one list of paths or
            of data frames.
        names: what to call the sources. By default a path is called so, and any other by its place from 1.
        clean: no source has duplicates of its own, so no cluster has two members from one.
        seeds: known links or clusters, as `score` takes them. A link of probability 0 is a rejection.
        threshold: the least probability of a member. The default is 0.5.
        types: answer only for entities of these classes.
        values: the predicates of a triple table whose objects are values. By default they are found.
        id: the column of a record table that holds its ids, or one for each table that differs.
        ignore: the columns that are no evidence.
        must_agree: columns or predicates, each `NAME` or its names in different sources joined by `=`.
            Every two members that both have one share a value in it.
        same_as: take the sources' `owl:sameAs` statements as seeds, which is the default.
        store: the file that keeps the project. If it exists, its decisions hold and its ids are kept.
        encoder: a sentence encoder's Hugging Face name or folder, to compare sources by meaning too.
        roles: by column, its role, in place of the one that kgzoo finds. The manual lists the roles.
        encoding: that of the text files which are not UTF-8. By default it is Windows-1252.
        about: the column that names what a row is about. The others then describe that thing loosely.
        forget: leave the store's options behind. Otherwise they hold wherever an argument is None or empty.
        learned_from: another project's store or saved matcher. Its roles, its options and what its answers
            have taught apply here too.
        max_drop: fail, and change nothing, if the store's links would fall by more than this share.
        max_change: likewise, if more than this share of them would be added or removed.
        model: as in `align`, for two sources that are `clean`.
        settings: changes to the settings of `model`.
        seed: seeds every random choice of a model.
        parts: how many parts a trained model cuts the graphs into.
        ray: the address of a Ray cluster that is to read the files, and search and compare the candidates.
        review: a sheet from `Clustering.save_review`, whose answers are honoured.

    Returns:
        The `Clustering`.

    Example:
        >>> people = [
        ...     {"id": "a", "name": "Ada Lovelace", "born": "1815-12-10"},
        ...     {"id": "b", "name": "Alan Turing", "born": "1912-06-23"},
        ...     {"id": "c", "name": "Lovelace, Ada", "born": "10 December 1815"},
        ... ]
        >>> [(member.id, member.cluster) for member in kgzoo.cluster(people).members]
        [('a', 1), ('c', 1), ('b', 2)]
    """
    options = dict(
        threshold=threshold,
        types=types,
        values=values,
        id=id,
        ignore=ignore,
        must_agree=must_agree,
        same_as=same_as,
        model=model,
        settings=settings,
        seed=seed,
        parts=parts,
        encoder=encoder,
        roles=roles,
        encoding=encoding,
        about=about,
        clean=clean,
    )
    given = _unpacked(sources)
    inputs = dict(zip(_names(given, names), given, strict=True))
    finished = run(
        Clusters,
        inputs,
        options,
        seeds=seeds,
        review=review,
        store=store,
        ray=ray,
        forget=forget,
        learned_from=learned_from,
        limits=ChangeLimits(max_drop, max_change),
    )
    return Clustering(finished)


def _unpacked(sources: Sequence[Any]) -> Sequence[Any]:
    if len(sources) == 1 and isinstance(sources[0], list | tuple):
        are_sources = (
            isinstance(source, str | os.PathLike) or hasattr(source, "columns") for source in sources[0]
        )
        sources = sources[0] if all(are_sources) else sources
    if not sources:
        raise KgzooError("There is no source. Give a file, a folder, a data frame or records.")
    return sources


def _names(sources: Sequence[Any], names: Sequence[str] | None) -> list[str]:
    paths = {
        place: str(database_table(source) or os.fspath(source))
        for place, source in enumerate(sources)
        if isinstance(source, str | os.PathLike)
    }
    named = texts(names) if names else [paths.get(place, str(place + 1)) for place in range(len(sources))]
    if len(named) != len(sources):
        raise KgzooError(f"There are {len(sources)} sources and {len(named)} names. Give one name for each.")
    for given in (named, map(os.path.realpath, paths.values())):
        for name, count in Counter(given).items():
            if count > 1:
                raise KgzooError(f"The source {name} is given twice. Once is enough to find its duplicates.")
    return named
