"""Plots of a benchmark, and the side-by-side t-SNE picture of RREA's Figure 3."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from kgzoo.arrays import unit
from kgzoo.errors import KgzooError, unknown
from kgzoo.files import staged
from kgzoo.graph.graph import SIDES
from kgzoo.graph.pair import GraphPair
from kgzoo.runtime import require
from kgzoo.zoo.analysis import sample_links
from kgzoo.zoo.experiments.summary import MEASURES, Entry, Summary

FEWEST_LINKS = 5


@contextmanager
def picture(path: Path, width: float, height: float) -> Iterator[Figure]:
    """A figure of that many inches, saved in the format of the path's extension."""
    formats = sorted(FigureCanvasBase.get_supported_filetypes())
    if path.suffix[1:].lower() not in formats:
        raise unknown("picture format", path.suffix[1:], formats)
    with matplotlib.rc_context({"text.parse_math": False}), staged(path) as draft:
        figure = Figure((width, height), dpi=120, layout="constrained")
        yield figure
        figure.savefig(draft)


def plot_summary(summary: Summary, path: Path) -> None:
    """A panel for each data set: bars, or a curve for each thing that varies."""
    plan, panels = summary.plan, defaultdict(list)
    for entry in summary.entries:
        panels[entry.row.point and entry.row.point[0], entry.dataset].append(entry)
    lines, columns = len(panels) // len(plan.datasets), len(plan.datasets)
    height = 3.2 * lines if plan.rows[0].point else 1.6 + 0.3 * len(plan.rows)
    with picture(path, 2.5 + 3.5 * columns, height) as figure:
        figure.suptitle(plan.title)
        grid = figure.subplots(lines, columns, sharey="row", squeeze=False)
        for axes, ((varied, dataset), entries) in zip(grid.flat, panels.items(), strict=True):
            axes.set_title(Path(dataset).name)
            if varied:
                _curves(axes, entries, varied, plan.measures[0])
            else:
                _bars(axes, entries, plan.measures[0])
        figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3)


def plot_tsne(vectors: np.ndarray, pair: GraphPair, count: int, path: Path) -> None:
    """Each graph's ends of some test links, laid out apart. The two ends of a link share a colour."""
    manifold = require("sklearn.manifold", "analysis", "A t-SNE picture")
    links = sample_links(pair, count)
    if len(links) < FEWEST_LINKS or not np.ptp(vectors[links], axis=0).any(1).all():
        raise KgzooError(
            f"The picture needs {FEWEST_LINKS} test links with differing vectors. Use more data."
        )
    with picture(path, 9, 4.5) as figure:
        tsne = manifold.TSNE(perplexity=min(30, (len(links) - 1) / 3), random_state=0)
        layouts = [tsne.fit_transform(unit(vectors[ends])) for ends in links.T]
        angles = np.arctan2(*(layouts[0] - layouts[0].mean(0)).T)
        for axes, side, points in zip(figure.subplots(1, 2), SIDES, layouts, strict=True):
            axes.scatter(*points.T, c=angles, cmap="hsv", vmin=-np.pi, vmax=np.pi, s=24)
            axes.set(title=f"{pair.name}, {side} graph", xticks=[], yticks=[])


def _figures(entries: Sequence[Entry], measure: str) -> np.ndarray:
    """[3, entries] means, deviations and published figures, NaN where there is none."""
    return np.array([list(entry.figures(measure).values()) for entry in entries], float).T


def _bars(axes: Axes, entries: Sequence[Entry], measure: str) -> None:
    (means, deviations, published), places = _figures(entries, measure), -np.arange(len(entries))
    axes.barh(places, means, xerr=np.nan_to_num(deviations), color="#7fa8c9", label="measured")
    if not np.isnan(published).all():
        axes.plot(published, places, "D", color="#b5401f", label="published")
    axes.set_yticks(places, [entry.row.title for entry in entries])
    axes.set_xlabel(MEASURES[measure])


def _curves(axes: Axes, entries: Sequence[Entry], varied: str, measure: str) -> None:
    curves = defaultdict(list)
    for entry in entries:
        curves[replace(entry.row, point=None).title].append(entry)
    for label, points in curves.items():
        curve = sorted(points, key=lambda entry: entry.row.point or ())
        means, deviations, _ = _figures(curve, measure)
        values = [entry.row.point[1] for entry in curve if entry.row.point]
        axes.errorbar(values, means, np.nan_to_num(deviations), marker="o", label=label)
        axes.set(xlabel=varied, ylabel=MEASURES[measure], xticks=values)
