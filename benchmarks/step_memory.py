"""The memory that XLA plans for the training step that a GPU runs, on generated graphs of DWY100K's size.

Usage: python benchmarks/step_memory.py MODEL [--recipe NAME] [--whole]

The step is compiled for this machine's device, and not run. With --whole it makes a row for every edge.
Results go to benchmarks/results/step-memory.json.
"""

import argparse
import os
import re
import tempfile
from pathlib import Path

import numpy as np
from measure import record
from scale import DWY_ENTITIES, DWY_TRIPLES, SEEDS

import kgzoo
from kgzoo.graph.arrays import unique_rows
from kgzoo.runtime import prepare_tensorflow

RELATIONS = 300


def random_pair() -> kgzoo.GraphPair:
    """Only the counts bear on the memory."""
    rng, entities, graphs = np.random.default_rng(0), list(map(str, range(DWY_ENTITIES))), []
    for count in DWY_TRIPLES:
        triples = unique_rows(rng.integers([DWY_ENTITIES, RELATIONS, DWY_ENTITIES], size=(count, 3)))
        graphs.append(kgzoo.Graph(entities, list(map(str, range(RELATIONS))), triples))
    return kgzoo.GraphPair(
        "random", *graphs, np.arange(int(SEEDS * DWY_ENTITIES))[:, None] + [0, DWY_ENTITIES]
    )


def planned_memory(name: str, recipe: str, is_whole: bool, folder: Path) -> dict:
    os.environ["XLA_FLAGS"] = f"--xla_dump_to={folder}"
    tf = prepare_tensorflow()
    from kgzoo.layers import edge_blocks, fused_kernels

    if is_whole:
        edge_blocks.BLOCK_CELLS = 2**62
    model = kgzoo.build(name, random_pair(), recipe=recipe)
    model.optimizer.build(model.trainable_weights)
    step = tf.function(model.train_step, jit_compile=True, autograph=False)
    with fused_kernels(False):
        step.experimental_get_compiler_ir(tf.constant(0))(stage="optimized_hlo")
    (report,) = folder.glob("*train_step*memory-usage-report.txt")
    total = int(re.findall(r"Total bytes(?: used)?: (\d+)", report.read_text())[0])
    return {
        "model": name,
        "recipe": recipe,
        "whole": is_whole,
        "device": model.device,
        "gib": round(total / 2**30, 2),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("--recipe", default="paper")
    parser.add_argument("--whole", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as dumps:
        result = planned_memory(given.model, given.recipe, given.whole, Path(dumps))
    record("step-memory", "{model} {recipe}".format_map(result) + " --whole" * given.whole, result)
    print(result)
