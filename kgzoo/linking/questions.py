"""The links that are most worth a person's look."""

from collections.abc import Container, Iterable, Iterator
from itertools import zip_longest

import numpy as np

from kgzoo.graph.graph import LEFT
from kgzoo.graph.identifiers import last_part
from kgzoo.linking.explain import explain
from kgzoo.linking.spelling import Pair
from kgzoo.linking.verdicts import Verdicts

DOUBTFUL = (0.1, 0.9)
"""Outside these probabilities, an answer would seldom change the link."""
NAMED_BONUS = 4
"""A link whose ends both have a name is this much more useful, since a person can judge it."""
CLUES_SHOWN = 3
"""Of the shared values, and of the matched neighbours. More would not fit a cell."""


def questions(verdicts: Verdicts, asked: Container[Pair]) -> Iterator[dict[str, str]]:
    """Rows for the review sheet. Doubtful links take turns with likely ones that have a conflict."""
    for place in _in_turn([_doubtful(verdicts), _disputed(verdicts)]):
        left, right = verdicts.pairs[:, place].tolist()
        if verdicts.problem.identify(left, right) not in asked:
            yield _question(verdicts, left, right)


def _doubtful(verdicts: Verdicts) -> list[int]:
    """The most doubtful links that bear on the most neighbours come first."""
    problem, (least, most) = verdicts.problem, DOUBTFUL
    chosen = verdicts.probabilities[verdicts.chosen]
    places = verdicts.chosen[(least <= chosen) & (chosen <= most)]
    pairs, probabilities = verdicts.pairs[:, places], verdicts.probabilities[places]
    doubt = probabilities * (1 - probabilities)
    reach = np.log(3 + verdicts.found.graph.degree[pairs].min(0))
    bonus = [NAMED_BONUS if all(map(problem.name, ends)) else 1 for ends in pairs.T.tolist()]
    return places[np.argsort(-doubt * reach * bonus, kind="stable")].tolist()


def _disputed(verdicts: Verdicts) -> list[int]:
    """One answer weighs a conflict anew for all links that have it, so each kind is sampled in turn."""
    likely = verdicts.chosen[verdicts.probabilities[verdicts.chosen] > DOUBTFUL[1]]
    shuffled = np.random.default_rng(0).permutation(likely)
    return list(dict.fromkeys(_in_turn(shuffled[marks[shuffled]].tolist() for marks in verdicts.conflicts)))


def _in_turn(lists: Iterable[list[int]]) -> Iterator[int]:
    return (place for turn in zip_longest(*lists) for place in turn if place is not None)


def _question(verdicts: Verdicts, left: int, right: int) -> dict[str, str]:
    problem, why = verdicts.problem, explain(verdicts, left, right)
    suspicious = {feature.name for feature in verdicts.found.points if feature.is_suspicious}
    clues = sorted(suspicious & why.points.keys(), key=lambda name: (why.points[name], name))
    clues += [f"shares {value.left:.60} ~ {value.right:.60}" for value in why.values[:CLUES_SHOWN]]
    clues += [f"next to {last_part(problem.label(LEFT, a))}" for a, _ in why.neighbours[:CLUES_SHOWN]]
    return {
        "left name": problem.name(left),
        "right name": problem.name(right),
        "probability": f"{why.probability:.2f}",
        "evidence": "; ".join(clues),
        "left": why.left,
        "right": why.right,
    }
