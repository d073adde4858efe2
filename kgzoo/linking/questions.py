"""The links that are most worth a person's look."""

from collections.abc import Container, Iterator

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
    """Rows for the review sheet. The most doubtful links that bear on the most neighbours come first."""
    problem, (least, most) = verdicts.problem, DOUBTFUL
    chosen = verdicts.probabilities[verdicts.chosen]
    places = verdicts.chosen[(least <= chosen) & (chosen <= most)]
    pairs, probabilities = verdicts.pairs[:, places], verdicts.probabilities[places]
    doubt = probabilities * (1 - probabilities)
    reach = np.log(3 + verdicts.found.graph.degree[pairs].min(0))
    bonus = [NAMED_BONUS if all(map(problem.name, ends)) else 1 for ends in pairs.T.tolist()]
    for left, right in pairs.T[np.argsort(-doubt * reach * bonus, kind="stable")].tolist():
        if problem.identify(left, right) not in asked:
            yield _question(verdicts, left, right)


def _question(verdicts: Verdicts, left: int, right: int) -> dict[str, str]:
    problem, why = verdicts.problem, explain(verdicts, left, right)
    clues = [f"shares {value.left:.60} ~ {value.right:.60}" for value in why.values[:CLUES_SHOWN]]
    clues += [f"next to {last_part(problem.label(LEFT, a))}" for a, _ in why.neighbours[:CLUES_SHOWN]]
    return {
        "left name": problem.name(left),
        "right name": problem.name(right),
        "probability": f"{why.probability:.2f}",
        "evidence": "; ".join(clues),
        "left": why.left,
        "right": why.right,
    }
