"""Measure on zh_en what some published figures rest on, and kgzoo's recipes leave out.

Usage: python benchmarks/sources.py [PATTERN]

THESE RUNS LOOK AT THE TEST LINKS, to show what that is worth. No recipe is chosen by them, and none of
their scores is kgzoo's. Results go to benchmarks/results/sources.json.
"""

import os
import re
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import keras
import numpy as np
from measure import record

import kgzoo


@dataclass(frozen=True)
class Variant:
    model: str
    published: float
    scored_every: int
    recipe: str = "paper"
    settings: dict[str, Any] = field(default_factory=dict)
    has_extras: bool = False
    keeps_reference_only: bool = False


VARIANTS = {
    "AliNet, on the triples among the reference's entities": Variant(
        "alinet", 0.539, 5, keeps_reference_only=True
    ),
    "GCN-Align's release, with RREA's dropout": Variant("gcn-align", 0.449, 200, settings={"dropout": 0.3}),
    "MuGNN": Variant("mugnn", 0.494, 20, has_extras=True),
}


def among_reference(pair: kgzoo.GraphPair) -> kgzoo.GraphPair:
    """Only the triples whose two ends both have a link, for training or for the test."""
    graphs = []
    for graph, linked in zip(
        pair.graphs, (np.r_[pair.train, pair.test] - [0, len(pair.left)]).T, strict=True
    ):
        graphs.append(replace(graph, triples=graph.triples[np.isin(graph.triples[:, ::2], linked).all(1)]))
    return replace(pair, left=graphs[0], right=graphs[1])


def curve_on_test_links(variant: Variant) -> dict[int, float]:
    pair, curve = kgzoo.load_dataset("zh_en"), {}
    model = kgzoo.build(
        variant.model,
        among_reference(pair) if variant.keeps_reference_only else pair,
        recipe=variant.recipe,
        settings=variant.settings,
        extras=Path(os.environ["KGZOO_DATA"], "mugnn_extras", "zh_en") if variant.has_extras else None,
    )

    def score(epoch: int, _: dict) -> None:
        if (epoch + 1) % variant.scored_every == 0:
            curve[epoch + 1] = model.evaluate(return_dict=True)["hits@1"]

    model.fit(callbacks=[keras.callbacks.LambdaCallback(on_epoch_end=score)], verbose=0)
    return curve


if __name__ == "__main__":
    for name, variant in VARIANTS.items():
        if re.search("".join(sys.argv[1:]), name):
            curve = curve_on_test_links(variant)
            record("sources", name, vars(variant) | {"seed": 0, "test_hits@1_by_epoch": curve})
            print(name, curve, flush=True)
