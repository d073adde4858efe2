"""Time one piece of work in a process of its own, beside a rival command that prints JSON.

Usage: python benchmarks/speed.py {paper-step,concord-lite} DATASET [--candidates all] [--rival COMMAND]

paper-step is the median training step of rrea-basic's paper recipe. concord-lite is its work from
reading the files to the scores, without Python's start-up and the export.
Results go to benchmarks/results/speed.json.
"""

import argparse
import json
import shlex
import sys
import time

import numpy as np
from measure import record, timed

import kgzoo
from kgzoo.matching.ranks import measure
from kgzoo.zoo.models.concord.spec import LiteSettings, propagate
from kgzoo.zoo.spec import Task


def paper_step(dataset: str, candidates: str) -> dict:
    model, ends = kgzoo.build("rrea-basic", dataset, candidates=candidates), []
    import keras

    clock = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: ends.append(time.perf_counter()))
    model.fit(epochs=16, callbacks=[clock], verbose=0)
    return {"seconds_per_step": round(float(np.median(np.diff(ends))), 3)}


def concord_lite(dataset: str, candidates: str) -> dict:
    def score(pair: kgzoo.GraphPair) -> dict:
        protocol = pair.choose_candidates(candidates)
        return measure(propagate(Task(pair, protocol, 0), LiteSettings()), pair, "consensus", protocol)

    score(kgzoo.load_dataset())  # Loading the compiled kernels is start-up.
    began = time.perf_counter()
    hits = score(kgzoo.load_dataset(dataset))["hits@1"]
    return {"hits@1": hits, "seconds": round(time.perf_counter() - began, 1)}


WORK = {"paper-step": paper_step, "concord-lite": concord_lite}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", choices=WORK)
    parser.add_argument("dataset")
    parser.add_argument("--candidates", default="test")
    parser.add_argument("--rival", type=shlex.split)
    parser.add_argument("--here", action="store_true", help="work in this process, and record nothing")
    given = parser.parse_args()
    if given.here:
        print(json.dumps(WORK[given.work](given.dataset, given.candidates)))
    else:
        result = timed([sys.executable, *sys.argv, "--here"])
        result |= {"rival": given.rival and timed(given.rival)}
        record("speed", f"{given.work} {given.dataset} --candidates {given.candidates}", result)
        print(given.work, given.dataset, result)
