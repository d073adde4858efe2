"""What `align` returns: the links, and the evidence behind them."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from kgzoo.errors import KgzooError
from kgzoo.files import PathLike
from kgzoo.formats.iris import DEFAULT_BASES
from kgzoo.formats.link_files import Publishing, ScoredLink, write_links
from kgzoo.formats.packed import write_text
from kgzoo.formats.sssom import NO_LICENSE
from kgzoo.formats.table_writer import write_table
from kgzoo.graph.arrays import starts
from kgzoo.graph.graph import SIDES
from kgzoo.graph.identifiers import last_part
from kgzoo.linking.explanation import Explanation, shared_values
from kgzoo.linking.problem import Problem
from kgzoo.linking.solver import Solution
from kgzoo.linking.spelling import advice
from kgzoo.matching.findings import AlignedRelation, describe_relations
from kgzoo.review.report import format_report
from kgzoo.review.sheet import Review
from kgzoo.search.score_matrix import is_approximate

MIN_PROBABILITY, DOUBTFUL = 1e-4, (0.1, 0.9)


class Alignment:
    """`links` lists the seeds, at probability 1, and the new links of at least `threshold`, surest first."""

    def __init__(self, problem: Problem, solution: Solution, threshold: float) -> None:
        self._problem, self._solution, self.threshold = problem, solution, threshold
        self._pairs, self._probabilities = solution.found.pairs, np.floor(solution.probabilities * 1e4) / 1e4
        self._chosen = self._choose()
        self._accepted = self._chosen[self._probabilities[self._chosen] >= threshold]
        self._seeds = problem.pair.train
        self.links: list[ScoredLink] = sorted(
            [
                *(ScoredLink(*problem.identify(*seed), 1.0) for seed in self._seeds.tolist()),
                *self._scored(self._accepted),
            ],
            key=lambda link: (-link.probability, link),
        )

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Counts, the model and how the probabilities were fitted."""
        problem, solution, decisions = self._problem, self._solution, self._problem.decisions
        graphs = problem.orient(problem.pair.left, problem.pair.right)
        wanted = problem.orient(*(int(problem.wanted[side].sum()) for side in problem.pair.sides))
        linked = np.unique(np.r_[self._seeds.ravel(), self._pairs[:, self._accepted].ravel()])
        matched = problem.orient(
            *(int(problem.wanted[np.intersect1d(s, linked)].sum()) for s in problem.pair.sides)
        )
        new = self._probabilities[self._accepted]
        return {
            **{
                side: {"source": source, "entities": len(graph), "unmatched": total - count}
                for side, source, graph, total, count in zip(
                    SIDES, problem.sources, graphs, wanted, matched, strict=True
                )
            },
            "model": solution.model,
            "reason": solution.reason,
            "calibration": solution.calibration,
            "approximate": is_approximate(problem.pair.sides),
            "threshold": self.threshold,
            "links": len(self.links),
            "new_links": len(new),
            "expected_precision": round(float(new.mean()), 4) if len(new) else None,
            "seeds": len(decisions.seeds),
            "confirmed": len(decisions.confirmed),
            "rejected": len(decisions.rejected),
            "conflicts": [list(link) for link in decisions.conflicts],
        }

    @cached_property
    def relations(self) -> list[AlignedRelation]:
        """The relations that agree between linked entities, the best attested first."""
        found = describe_relations(self._solution.found, self._problem.pair)
        return [r._replace(left=r.right, right=r.left) for r in found] if self._problem.flipped else found

    def candidates(self, top_k: int = 5) -> list[ScoredLink]:
        """Each unseeded left entity's best candidates, best first."""
        usable = np.flatnonzero(self._is_usable)
        owners = self._problem.orient(*self._pairs)[0][usable]
        order = np.lexsort((-self._probabilities[usable], owners))
        places = np.arange(len(order)) - starts(owners, self._problem.pair.entity_count)[owners[order]]
        return sorted(self._scored(usable[order[places < top_k]]), key=lambda link: link.left)

    def explain(self, left: str, right: str | None = None) -> Explanation:
        """Why two entities were or were not linked. `right` defaults to the best candidate."""
        first = self._find("left", left)
        second = self._best_for(first) if right is None else self._find("right", right)
        if second is None:
            raise KgzooError(
                f"{left} has no candidate: it shares no text or matched neighbour with an open entity."
            )
        return self._explain(min(first, second), max(first, second))

    def save(
        self,
        path: PathLike,
        *,
        bases: tuple[str, str] = DEFAULT_BASES,
        prefixes: Mapping[str, str] | None = None,
        license: str = NO_LICENSE,
    ) -> None:
        """Write the links in the format of the extension. `bases` turn plain identifiers into IRIs."""
        write_links(
            Path(path), self.links, Publishing(bases, prefixes or {}, license), self._problem.one_to_one
        )

    def save_relations(self, path: PathLike) -> None:
        write_table(Path(path), AlignedRelation._fields, self.relations)

    def save_candidates(self, path: PathLike, top_k: int = 5) -> None:
        write_table(Path(path), ScoredLink._fields, self.candidates(top_k))

    def save_report(self, path: PathLike) -> None:
        """One HTML file that needs nothing else."""
        problem = self._problem
        ends = np.r_[self._pairs.T[self._chosen], self._seeds]

        def explained(rows: np.ndarray) -> Iterator[tuple[tuple[str, str], Explanation]]:
            for left, right in ends[rows].tolist():
                yield problem.orient(problem.name(left), problem.name(right)), self._explain(left, right)

        probabilities = np.r_[self._probabilities[self._chosen], np.ones(len(self._seeds))]
        write_text(
            Path(path), format_report(self.summary, probabilities, self.relations, explained, self._label)
        )

    def save_review(self, path: PathLike, size: int = 50) -> int:
        """Put up to `size` new questions into the sheet, keeping its answers. Returns their number.

        The most useful are the most doubtful links whose answer bears on the most neighbours, and
        that a person can judge, since both ends have a name.
        """
        review, problem = Review.read(Path(path)), self._problem
        doubtful = self._chosen[(p := self._probabilities[self._chosen]).clip(*DOUBTFUL) == p]
        p, degrees = (
            self._probabilities[doubtful],
            self._solution.found.graph.degree[self._pairs[:, doubtful]],
        )
        legible = [1 + 3 * all(map(problem.name, ends)) for ends in self._pairs.T[doubtful].tolist()]
        order = doubtful[np.argsort(-p * (1 - p) * np.log(3 + degrees.min(0)) * legible, kind="stable")]
        asked, questions = review.asked, list[dict[str, str]]()
        for left, right in self._pairs.T[order[: size + len(asked)]].tolist():
            if problem.identify(left, right) not in asked and len(questions) < size:
                why = self._explain(left, right)
                names = problem.orient(problem.name(left), problem.name(right))
                evidence = [f"shares {value.left:.60} ~ {value.right:.60}" for value in why.values[:3]]
                evidence += [f"next to {last_part(self._label('left', a))}" for a, _ in why.neighbours[:3]]
                questions.append(
                    {
                        **dict(zip(("left name", "right name"), names, strict=True)),
                        "probability": f"{why.probability:.2f}",
                        "evidence": "; ".join(evidence),
                        "left": why.left,
                        "right": why.right,
                    }
                )
        review.write(questions)
        return len(questions)

    def __repr__(self) -> str:
        return f"Alignment({len(self.links)} links, by {self._solution.model})"

    @cached_property
    def _is_usable(self) -> np.ndarray:
        return self._problem.wanted[self._pairs].all(0) & (self._probabilities >= MIN_PROBABILITY)

    def _choose(self) -> np.ndarray:
        """The pairs that remain if the likeliest take their entities first."""
        usable, one_to_one = np.flatnonzero(self._is_usable), self._problem.one_to_one
        order = usable[np.argsort(-self._solution.probabilities[usable], kind="stable")]
        taken, chosen = set[int](), []
        for place, left, right in zip(order.tolist(), *self._pairs[:, order].tolist(), strict=True):
            if left not in taken and right not in taken:
                taken.update((left, right) if one_to_one else (left,))
                chosen.append(place)
        return np.array(chosen, np.int64)

    def _scored(self, places: np.ndarray) -> list[ScoredLink]:
        rows = zip(*self._pairs[:, places].tolist(), self._probabilities[places].tolist(), strict=True)
        return [ScoredLink(*self._problem.identify(left, right), p) for left, right, p in rows]

    def _find(self, side: str, identifier: str) -> int:
        pair = self._problem.pair
        graph, offset = self._problem.orient((pair.left, 0), (pair.right, len(pair.left)))[side == "right"]
        if identifier not in graph.position:
            raise KgzooError(
                f"The {side} graph has no entity {identifier!r}; {advice(identifier, graph.entities)}."
            )
        return offset + graph.position[identifier]

    def _label(self, side: str, identifier: str) -> str:
        return self._problem.name(self._find(side, identifier)) or identifier

    @cached_property
    def _by_entity(self) -> tuple[np.ndarray, np.ndarray]:
        """CSR starts, and each entity's candidate pairs, best first."""
        ends = self._pairs.ravel()
        order = np.lexsort((-np.tile(self._solution.probabilities, 2), ends))
        return starts(ends, self._problem.pair.entity_count), order % max(1, self._pairs.shape[1])

    def _places(self, entity: int) -> np.ndarray:
        start, places = self._by_entity
        return places[start[entity] : start[entity + 1]]

    @cached_property
    def _partners(self) -> dict[int, tuple[int, float]]:
        """What each linked entity is linked to, and how surely."""
        rows = zip(
            *self._pairs[:, self._accepted].tolist(),
            self._probabilities[self._accepted].tolist(),
            strict=True,
        )
        links = [*rows, *((left, right, 1.0) for left, right in self._seeds.tolist())]
        return {a: (b, p) for left, right, p in links for a, b in ((left, right), (right, left))}

    def _best_for(self, entity: int) -> int | None:
        if entity in self._partners:
            return self._partners[entity][0]
        return next((int(self._pairs[:, place].sum()) - entity for place in self._places(entity)), None)

    def _explain(self, left: int, right: int) -> Explanation:
        problem, found = self._problem, self._solution.found
        own = self._places(left)[self._pairs[1, self._places(left)] == right]
        partner, probability = self._partners.get(left, (-1, 0.0))
        linked = partner == right
        probability = probability if linked else float(self._probabilities[own].sum())
        rivals = []
        for entity, other in problem.orient((left, right), (right, left)):
            rival, p = self._partners.get(entity, (other, 0.0))
            if rival != other:
                rivals.append(ScoredLink(*problem.identify(*sorted((entity, rival))), p))
            else:
                rivals += self._scored(
                    np.array([p for p in self._places(entity)[:2] if p not in own][:1], int)
                )
        return Explanation(
            *problem.identify(left, right),
            linked,
            probability,
            self._reason(left, right, linked, probability, was_candidate=bool(len(own))),
            {
                feature.name: round(float(v[own[0]]), 2)
                for feature, v in found.points.items()
                if len(own) and abs(v[own[0]]) > 0.05
            },
            [problem.identify(a, b) for a, b in found.support(left, right).tolist()],
            shared_values(problem, found.graph, left, right),
            rivals,
        )

    def _reason(self, left: int, right: int, linked: bool, probability: float, was_candidate: bool) -> str:
        problem, link = self._problem, self._problem.identify(left, right)
        if linked:
            return (
                "you gave or confirmed this link"
                if probability == 1
                else "its probability reaches the threshold"
            )
        if link in problem.decisions.rejected:
            return "you rejected this link in the review"
        if not problem.wanted[[left, right]].all():
            return "one of them is not of the type asked for"
        if left in self._partners or (problem.one_to_one and right in self._partners):
            return "one of them is linked to another entity"
        if was_candidate:
            return f"its probability is under the threshold of {self.threshold:g}"
        return "they share too little text and too few matched neighbours to be candidates"
