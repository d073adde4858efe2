"""How the user wants two graphs linked, and what comes of it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from kgzoo.errors import KgzooError
from kgzoo.graph.graph import Graph
from kgzoo.linking.decisions import Decisions
from kgzoo.linking.duplicates import with_duplicates
from kgzoo.linking.problem import Problem
from kgzoo.linking.sides import solve_smaller_first
from kgzoo.linking.solver import Solution, Solver
from kgzoo.linking.verdicts import Verdicts
from kgzoo.matching.findings import AlignedRelation, describe_relations
from kgzoo.text.encoder_folder import locate
from kgzoo.zoo.plugins import code_fingerprint
from kgzoo.zoo.registry import MODELS, Model, find_model


class Outcome(NamedTuple):
    """`method` has the `model`, the `reason` for it and the `calibration`."""

    decisions: Decisions
    verdicts: Verdicts
    method: dict[str, str]
    relations: list[AlignedRelation]
    duplicates: Mapping[str, int]


@dataclass(frozen=True)
class Request:
    """The arguments of `align` that bear on the probabilities, once the graphs are read."""

    model: Model | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0
    parts: int | None = None
    types: Sequence[str] = ()
    must_agree: Sequence[str] = ()
    many_to_one: bool = False
    encoder: str | None = None

    @classmethod
    def described_by(cls, stored: Mapping[str, Any]) -> Self:
        """A store may come from anyone, so it never says which code to run or what to download."""
        if stored["model"] not in (None, *MODELS):
            raise KgzooError(
                "This store was linked with a model of your own, which it does not hold. To learn from the "
                "answers, run kgzoo align with --model and --store again."
            )
        if stored["encoder"]:
            locate(stored["encoder"], may_download=False)
        return cls(**stored)

    def describe(self) -> dict[str, Any]:
        """As JSON. A model from outside the zoo is named with the fingerprint of its code."""
        described = vars(self) | {"settings": dict(sorted(self.settings.items()))}
        if self.model:
            spec = find_model(self.model)
            described["model"] = spec.name if spec.name in MODELS else f"{spec.name} {code_fingerprint(spec)}"
        return json.loads(json.dumps(described, default=str))

    def pose(self, graphs: Sequence[Graph], decisions: Decisions) -> Problem:
        return Problem.pose(
            graphs[0], graphs[1], decisions, self.types, not self.many_to_one, self.must_agree
        )

    def solver(self, problem: Problem) -> Solver:
        return Solver(problem, self.model, self.settings, self.seed, self.parts, self.encoder)

    def solve(self, problem: Problem, decisions: Decisions, threshold: float) -> tuple[Outcome, Solution]:
        solution = solve_smaller_first(
            problem, lambda posed: with_duplicates(posed, self.solver(posed).solve())
        )
        verdicts = Verdicts(problem, solution.found.pairs, solution.probabilities, threshold)
        method = {"model": solution.model, "reason": solution.reason, "calibration": solution.calibration}
        relations = describe_relations(solution.found, problem.pair)
        return Outcome(decisions, verdicts, method, relations, solution.duplicates), solution
