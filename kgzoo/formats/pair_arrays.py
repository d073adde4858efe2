"""A pair of graphs as plain arrays, for storing it inside a saved model."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from kgzoo.graph.graph import SIDES, Graph
from kgzoo.graph.literals import Literal
from kgzoo.graph.pair import GraphPair, Source

_LINKS = ("train", "valid", "test", "relation_links", "distractors")


def pair_to_arrays(pair: GraphPair) -> dict[str, np.ndarray]:
    arrays = {name: getattr(pair, name) for name in _LINKS}
    if pair.dangling is not None:
        arrays["dangling"] = pair.dangling
    text: dict[str, Any] = {"name": pair.name, "source": pair.source and asdict(pair.source)}
    for side, graph in zip(SIDES, pair.graphs, strict=True):
        arrays |= {side: graph.triples, f"{side} times": graph.times}
        text[side] = {
            key: getattr(graph, key) for key in ("entities", "relations", "literals", "types", "is_table")
        }
    return arrays | {"text": json_array(text)}


def pair_from_arrays(arrays: Mapping[str, np.ndarray]) -> GraphPair:
    text = json.loads(arrays["text"].tobytes())
    left, right = (
        Graph(
            text[side]["entities"],
            text[side]["relations"],
            arrays[side],
            literals=[Literal(*literal) for literal in text[side]["literals"]],
            types=[(entity, kind) for entity, kind in text[side]["types"]],
            is_table=text[side]["is_table"],
            times=arrays.get(f"{side} times", np.zeros((0, 5), np.int64)),
        )
        for side in SIDES
    )
    source = Source(**text["source"]) if text["source"] else None
    return GraphPair(
        text["name"],
        left,
        right,
        source=source,
        whole=None,
        dangling=arrays.get("dangling"),
        **{name: arrays[name] for name in _LINKS},
    )


def json_array(content: Any) -> np.ndarray:
    """JSON as bytes, since an array of objects would be pickled."""
    return np.frombuffer(json.dumps(content).encode(), np.uint8)
