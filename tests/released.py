"""The inputs of the files that releases wrote into fixtures/, and what a user can read from a store."""

import json
from dataclasses import replace

from kgzoo.zoo.datasets.generate import generate

LEFT = [("007", "name", "James Bond"), ("=1+1", "name", "Zoë Sum"), ("s2", "name", "Zoë Sum")]
LEFT += [(f"{n}{i}", "name", name) for n, name in (("t", "Twin Twin"), ("k", "Kim Lee")) for i in (1, 2)]
RIGHT = [("1e3", "name", "Bond, James"), ("007", "name", "Twin Twin"), ("é", "name", "Zoë Sum")]
RIGHT += [("K", "name", "Kim Lee")]

_PAIR = generate(40).resplit(0.5, 0)
# The first two pairs of names had equal n-grams in 21c26b3.
_RENAMED = replace(_PAIR.left, entities=["मीना", "मोनू", "C++", "C#", *_PAIR.left.entities[4:]], literals=[])
NAMED_PAIR = replace(_PAIR, left=_RENAMED)
SETTINGS = {"width": 4, "depth": 1, "name_width": 16, "epochs": 3, "rounds": 1}


def as_json(value):
    return json.loads(json.dumps(value))


def shown_of_links(project):
    parts = ("links", "decisions", "history", "changes", "weights")
    whys = [project.explain(entity) for entity in ("t1", "=1+1", "k1", "k2")]
    explained = [(why.sentence, why.points) for why in whys]
    return as_json({part: getattr(project, part) for part in parts} | {"explained": explained})


def shown_of_clusters(project):
    pairs = [("t1", "t2"), ("k1", "s2"), ("=1+1", "é")]
    return as_json({"members": project.members, "reasons": [project.explain(*pair).reason for pair in pairs]})
