"""A benchmark's means and spreads, as Markdown, CSV and LaTeX, and what makes its rows unlike."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from tabulate import tabulate

from kgzoo.experiments.plan import Plan, Row
from kgzoo.experiments.runner import Cell, Result
from kgzoo.formats.packed import write_text
from kgzoo.formats.table_writer import no_formula, write_table

MEASURES = {
    "hits@1": "Hits@1",
    "hits@10": "Hits@10",
    "mrr": "MRR",
    "shape_cosine": "shape, cosine",
    "shape_l2": "shape, L2",
}
LEGEND = "Mean ± standard deviation over seeds {}. Figures in brackets are published, not measured here."


@dataclass(frozen=True)
class Entry:
    """One row's runs on one data set."""

    row: Row
    dataset: str
    results: list[Result]
    failed: int

    def figures(self, measure: str) -> dict[str, float | None]:
        values = [result[measure] for result in self.results if result[measure] is not None]
        return {
            "mean": float(np.mean(values)) if values else None,
            "deviation": float(np.std(values, ddof=1)) if len(values) > 1 else None,
            "published": self.row.published.get(self.dataset, {}).get(measure),
        }

    def text(self, measure: str) -> str:
        forms = zip(("{:.3f}", "± {:.3f}", "({:.3f})"), self.figures(measure).values(), strict=True)
        parts = [form.format(value) for form, value in forms if value is not None]
        if self.failed:
            parts.insert(0, f"{self.failed} failed")
        return " ".join(parts) or "undefined"

    def flat(self) -> dict[str, Any]:
        first = self.results[0] if self.results else {}
        return {
            "row": self.row.title,
            "model": self.row.model,
            "dataset": self.dataset,
            **{key: first.get(key) for key in ("recipe", "decoder", "candidates")},
            "uses": ", ".join(first.get("uses", ())),
            "runs": len(self.results),
            "failed": self.failed,
            **{f"{m}_{kind}": value for m in MEASURES for kind, value in self.figures(m).items()},
        }


class Summary:
    def __init__(self, plan: Plan, outcomes: Sequence[tuple[Cell, Result]]) -> None:
        self.plan, self.failures = plan, [f"{c}: {r['error']}" for c, r in outcomes if "error" in r]
        results: dict[tuple[str, str], list[Result]] = defaultdict(list)
        for cell, result in outcomes:
            results[cell.row.title, cell.dataset] += [] if "error" in result else [result]
        self.entries = [
            Entry(row, dataset, found := results[row.title, dataset], len(plan.seeds) - len(found))
            for row in plan.rows
            for dataset in plan.datasets
        ]

    def warnings(self) -> list[str]:
        return [
            f"On {dataset}, {warning}." for dataset in self.plan.datasets for warning in self._unlike(dataset)
        ]

    def markdown(self) -> str:
        def escape(text: str) -> str:
            return re.sub(r"([\\`*<>\[\]|&]|\b_|_\b)", r"\\\1", " ".join(text.split()))

        notes = [LEGEND.format(", ".join(map(str, self.plan.seeds))), *self.warnings(), *self.failures]
        return "\n\n".join([self.table("github", escape), *map(escape, notes)]) + "\n"

    def table(self, style: str, escape: Callable[[str], str] = str) -> str:
        plan, lines = self.plan, defaultdict[str, list[str]](list)
        for entry in self.entries:
            lines[entry.row.title] += [entry.text(measure) for measure in plan.measures]
        header = [
            plan.title,
            *(f"{d} {MEASURES[measure]}" for d in plan.datasets for measure in plan.measures),
        ]
        rows = [[escape(title), *cells] for title, cells in lines.items()]
        return tabulate(rows, list(map(escape, header)), style, disable_numparse=True)

    def save(self, stem: Path) -> None:
        write_text(stem.with_suffix(".md"), self.markdown())
        write_text(stem.with_suffix(".tex"), self.table("latex_booktabs").replace("±", r"$\pm$") + "\n")
        flat = [entry.flat() for entry in self.entries]
        rows = ([no_formula("" if value is None else str(value)) for value in row.values()] for row in flat)
        write_table(stem.with_suffix(".csv"), list(flat[0]), rows)

    def _unlike(self, dataset: str) -> Iterator[str]:
        """A result's key holds its data's fingerprint, so rows can differ only in what they used of it."""
        entries = [entry for entry in self.entries if entry.dataset == dataset and entry.results]
        uses = {entry.row.label: set(entry.results[0]["uses"]) for entry in entries}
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
