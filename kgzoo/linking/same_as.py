"""The links that the graphs themselves state, as `owl:sameAs` and its like."""

from kgzoo.formats import rdf
from kgzoo.formats.triple_tables import Triple
from kgzoo.graph.descriptions import subjects_of
from kgzoo.graph.graph import LEFT, RIGHT, Graph, Side, spelt_edges
from kgzoo.linking.spelling import Pair


def split_off_same_as(left: Graph, right: Graph) -> tuple[Graph, Graph, set[Pair]]:
    """The graphs without their statements that point into each other, and those statements as links."""
    from_left, from_right = _pointing_into(left, right), _pointing_into(right, left)
    links = {(a, b) for a, _, b in from_left} | {(a, b) for b, _, a in from_right}
    return without_edges(LEFT, left, from_left), without_edges(RIGHT, right, from_right), links


def _pointing_into(graph: Graph, other: Graph) -> set[Triple]:
    """Its object is described in the other graph alone. One that neither describes is shared evidence."""
    edges = same_as_edges(graph)
    foreign = subjects_of(other) - subjects_of(graph) if edges else set()
    return {edge for edge in edges if edge[2] in foreign}


def same_as_edges(graph: Graph) -> list[Triple]:
    same = {
        relation for relation in graph.relations if relation.strip("<>").endswith((*rdf.SAME, "owl:sameAs"))
    }
    return [edge for edge in spelt_edges(graph) if edge[1] in same] if same else []


def without_edges(side: Side, graph: Graph, edges: set[Triple]) -> Graph:
    if not edges:
        return graph
    kept = (edge for edge in spelt_edges(graph) if edge not in edges)
    entities = set(graph.entities) - {thing for _, _, thing in edges}
    return Graph.from_triples(
        side, kept, entities, literals=graph.literals, types=graph.types, is_table=graph.is_table
    )
