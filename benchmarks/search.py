"""What the approximate search costs: one model's vectors, decoded with the index and without it.

Usage: python benchmarks/search.py MODEL DATASET [--candidates all] [--holdout SHARE] [DECODER...]

Results go to benchmarks/results/search.json.
"""

import argparse
import math
import time
from unittest.mock import patch

from measure import record

import kgzoo
from kgzoo.compute.search import score_matrix
from kgzoo.compute.search.index import THRIFTY
from kgzoo.matching import consensus
from kgzoo.matching.ranks import measure
from kgzoo.zoo.job import Job
from kgzoo.zoo.registry import MODELS

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("dataset")
    parser.add_argument("decoders", nargs="*")
    parser.add_argument("--candidates", default="test")
    parser.add_argument("--holdout", type=float, help="Score this share of the seeds, as tuning must.")
    given = parser.parse_intermixed_args()
    spec, pair = MODELS[given.model], kgzoo.load_dataset(given.dataset, holdout=given.holdout)
    job = Job.plan(spec, pair, recipe=spec.fastest_recipe, candidates=given.candidates)
    embeddings = job.embed()
    for decoder in given.decoders or [spec.decoder]:
        result = {}
        for search, cells in (("approximate", 0), ("exact", math.inf)):
            # Only the search may differ, so consensus works as it does on large graphs both times.
            with (
                patch.object(score_matrix, "EXACT_CELLS", cells),
                patch.object(consensus, "THOROUGH", THRIFTY),
            ):
                began = time.perf_counter()
                hits = measure(embeddings, pair, decoder, job.task.candidates)["hits@1"]
            result[search] = {"hits@1": hits, "seconds": round(time.perf_counter() - began, 1)}
        key = f"{given.model} {given.dataset} {decoder} --candidates {given.candidates}"
        key += f" --holdout {given.holdout}" if given.holdout else ""
        record("search", key, result)
        print(key, result, flush=True)
