"""A benchmark's means and spreads, as Markdown, CSV and LaTeX, and what makes its rows unlike."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from tabulate import tabulate

from kgzoo.formats.packed import write_text
from kgzoo.formats.table_writer import write_table
from kgzoo.zoo.datasets.protocols import as_options
from kgzoo.zoo.experiments.plan import Cell, Plan, Row
from kgzoo.zoo.experiments.runner import Result
from kgzoo.zoo.registry import find_model

MEASURES = {
    "hits@1": "Hits@1",
    "hits@10": "Hits@10",
    "mrr": "MRR",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "shape_cosine": "shape, cosine",
    "shape_l2": "shape, L2",
}
COMPARISONS = {
    "all_candidates": "Hits@1, all candidates",
    "test_candidates": "Hits@1, test candidates",
    "names_only": "Hits@1, names only",
}
"""Each of these has a column where some row has it."""


@dataclass(frozen=True)
class Entry:
    """One row's runs on one data set."""

    row: Row
    dataset: str
    results: list[Result]
    failed: int
    picked: str = ""
    """The settings that won a sweep on other links."""

    def figures(self, measure: str) -> dict[str, float | None]:
        if measure in COMPARISONS:
            values = [result[measure]["hits@1"] for result in self.results if measure in result]
        else:
            values = [result[measure] for result in self.results if result.get(measure) is not None]
        return {
            "mean": float(np.mean(values)) if values else None,
            "deviation": float(np.std(values, ddof=1)) if len(values) > 1 else None,
            "published": self.row.published.get(self.dataset, {}).get(measure),
        }

    def mean(self, measure: str) -> float:
        return float(np.mean([result[measure] for result in self.results]))

    def text(self, measure: str) -> str:
        forms = zip(("{:.3f}", "± {:.3f}", "({:.3f})"), self.figures(measure).values(), strict=True)
        parts = [form.format(value) for form, value in forms if value is not None]
        if self.failed:
            parts.insert(0, f"{self.failed} failed")
        return " ".join(parts) or ("–" if measure in COMPARISONS else "undefined")

    def flat(self) -> dict[str, Any]:
        first = self.results[0] if self.results else {}
        return {
            "row": self.row.title,
            "model": first.get("model") or find_model(self.row.model).name,
            "dataset": self.dataset,
            **{key: first.get(key) for key in ("recipe", "decoder", "candidates", "scored_on")},
            "picked": self.picked,
            "uses": ", ".join(first.get("uses", ())),
            "runs": len(self.results),
            "failed": self.failed,
            **{f"{m}_{kind}": value for m in MEASURES for kind, value in self.figures(m).items()},
            **{f"hits@1_{m}_mean": self.figures(m)["mean"] for m in COMPARISONS},
        }


class Summary:
    def __init__(
        self,
        plan: Plan,
        outcomes: Sequence[tuple[Cell, Result]],
        picked: Mapping[tuple[str, str], str] | None = None,
    ) -> None:
        """`picked` says, by a row's title and the data set, which settings won and on which links."""
        self.plan = plan
        self.failures = [f"{cell}: {result['error']}" for cell, result in outcomes if "error" in result]
        rows = {(row.title, dataset): row for row in plan.rows for dataset in plan.datasets}
        results: dict[tuple[str, str], list[Result]] = defaultdict(list)
        for cell, result in outcomes:
            rows[cell.row.title, cell.dataset] = cell.row
            if "error" not in result:
                results[cell.row.title, cell.dataset].append(result)
        runs = len(plan.seeds) * len(plan.folds)
        self.entries = [
            Entry(row, key[1], results[key], runs - len(results[key]), (picked or {}).get(key, ""))
            for key, row in rows.items()
        ]

    def warnings(self) -> list[str]:
        found = [
            f"On {dataset}, {warning}." for dataset in self.plan.datasets for warning in self._unlike(dataset)
        ]
        if any(row.swept for row in self.plan.rows) and not self.plan.is_tuning:
            found.append("These settings are compared on test links. To choose among them, use --pick-best.")
        return found

    def markdown(self) -> str:
        def escape(text: str) -> str:
            return re.sub(r"([\\`*<>\[\]|&]|\b_|_\b)", r"\\\1", " ".join(text.split()))

        notes = [*self._legend(), *self.warnings(), *self.failures]
        return "\n\n".join([self.table("github", escape), *map(escape, notes)]) + "\n"

    def table(self, style: str, escape: Callable[[str], str] = str) -> str:
        plan, lines = self.plan, defaultdict[str, list[str]](list)
        headings = {measure: MEASURES[measure] for measure in plan.measures}
        if "hits@1" in plan.measures:
            results = [result for entry in self.entries for result in entry.results]
            headings |= {key: COMPARISONS[key] for key in COMPARISONS if any(key in r for r in results)}
        for entry in self.entries:
            lines[entry.row.title] += [entry.text(measure) for measure in headings]
        header = [
            plan.title,
            *(f"{name} {heading}" for name in plan.datasets for heading in headings.values()),
        ]
        rows = [[escape(title), *cells] for title, cells in lines.items()]
        return tabulate(rows, list(map(escape, header)), style, disable_numparse=True)

    def save(self, stem: Path) -> None:
        write_text(stem.with_suffix(".md"), self.markdown())
        write_text(stem.with_suffix(".tex"), self.table("latex_booktabs").replace("±", r"$\pm$") + "\n")
        flat = [entry.flat() for entry in self.entries]
        rows = (["" if value is None else str(value) for value in row.values()] for row in flat)
        write_table(stem.with_suffix(".csv"), list(flat[0]), rows)

    def _legend(self) -> Iterator[str]:
        over = f"seeds {', '.join(map(str, self.plan.seeds))}"
        if list(self.plan.folds) != [1]:
            over += f" and folds {', '.join(map(str, self.plan.folds))}"
        yield (
            f"Mean ± standard deviation over {over}. Figures in brackets are published, not measured here. "
            "A column for other candidates ranks the same vectors again, with no new training."
        )
        if self.plan.protocol:
            yield f"The protocol is {as_options(self.plan.protocol)}."
        if self.plan.is_tuning:
            kinds = {result["scored_on"] for entry in self.entries for result in entry.results}
            yield f"These are scores on {' and '.join(sorted(kinds))}, not on test links."
        for entry in self.entries:
            if entry.picked:
                yield f"On {entry.dataset}, {entry.row.title} has {entry.picked}."

    def _unlike(self, dataset: str) -> Iterator[str]:
        """A result's key holds its data's fingerprint, so rows can differ only in what they used of it."""
        entries = [entry for entry in self.entries if entry.dataset == dataset and entry.results]
        uses = {replace(entry.row, point=None).title: set(entry.results[0]["uses"]) for entry in entries}
        for use in sorted(set().union(*uses.values())):
            if len(users := [label for label in uses if use in uses[label]]) < len(uses):
                yield f"only some rows use {use}: {'; '.join(users)}"
        for part in ("decoder", "recipe"):
            if len(kinds := sorted({entry.results[0][part] for entry in entries})) > 1:
                yield f"the rows differ in their {part}: {', '.join(kinds)}"
        for entry in entries:
            if dataset not in entry.row.published:
                continue
            wanted = [*entry.row.published_with, "test-only candidates"]
            if missing := [use for use in wanted if use not in entry.results[0]["uses"]]:
                yield f"{entry.row.title} ran without {' and '.join(missing)}, unlike its published figure"
