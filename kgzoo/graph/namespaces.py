"""Which of a graph's IRIs are its own, and which it only mentions."""

from kgzoo.graph.descriptions import subjects_of
from kgzoo.graph.graph import Graph
from kgzoo.graph.identifiers import is_iri


def namespace(iri: str) -> str:
    """All but the last part."""
    stem = iri.rstrip("/#")
    return stem[: max(stem.rfind("/"), stem.rfind("#")) + 1]


def foreign_entities(graph: Graph) -> set[str]:
    """The IRIs from sites about whose things the graph says nothing, such as an authority file's."""
    iris = [entity for entity in graph.entities if is_iri(entity)]
    own = set(map(_site, subjects_of(graph))) if iris else set()
    return {iri for iri in iris if _site(iri) not in own}


def _site(iri: str) -> str:
    return iri.partition("://")[2].partition("/")[0]
