"""The links that are most worth a person's look."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest

import numpy as np

from kgzoo.linking.solver import Solution
from kgzoo.linking.verdicts import Verdicts

DOUBTFUL = (0.1, 0.9)
"""Outside these probabilities, an answer would seldom change the link."""
DISPUTED_ASKED = 100
"""Of one kind of conflict. Once the model has learned from them, it asks about others."""
NAMED_BONUS = 4
"""A link whose ends both have a name is this much more useful, since a person can judge it."""


def question_places(verdicts: Verdicts, solution: Solution) -> np.ndarray:
    """Each pair's place among the questions, or −1. Doubtful links take turns with disputed likely ones."""
    asked = list(
        _in_turn([_doubtful(verdicts, solution.found.graph.degree), _disputed(verdicts, solution.conflicts)])
    )
    places = np.full(len(verdicts.exact), -1)
    places[asked] = np.arange(len(asked))
    return places


def _doubtful(verdicts: Verdicts, degrees: np.ndarray) -> list[int]:
    """The most doubtful links that bear on the most neighbours come first."""
    problem, (least, most) = verdicts.problem, DOUBTFUL
    chosen = verdicts.probabilities[verdicts.chosen]
    places = verdicts.chosen[(least <= chosen) & (chosen <= most)]
    pairs, probabilities = verdicts.pairs[:, places], verdicts.probabilities[places]
    doubt = probabilities * (1 - probabilities)
    reach = np.log(3 + degrees[pairs].min(0))
    bonus = [NAMED_BONUS if all(map(problem.name, ends)) else 1 for ends in pairs.T.tolist()]
    return places[np.argsort(-doubt * reach * bonus, kind="stable")].tolist()


def _disputed(verdicts: Verdicts, conflicts: np.ndarray) -> list[int]:
    """One answer weighs a conflict anew for all links that have it, so each kind is sampled in turn."""
    likely = verdicts.chosen[verdicts.probabilities[verdicts.chosen] > DOUBTFUL[1]]
    shuffled = np.random.default_rng(0).permutation(likely)
    return list(
        dict.fromkeys(_in_turn(shuffled[marks[shuffled]][:DISPUTED_ASKED].tolist() for marks in conflicts))
    )


def _in_turn(lists: Iterable[list[int]]) -> Iterator[int]:
    return (place for turn in zip_longest(*lists) for place in turn if place is not None)
