"""From a name or a folder to a split pair of graphs."""

import os
from dataclasses import replace
from pathlib import Path

from kgzoo.errors import KgzooError
from kgzoo.formats.layouts import read_folder
from kgzoo.graph.pair import GraphPair, Source, scored_on
from kgzoo.zoo.datasets.catalog import DATASETS, locate
from kgzoo.zoo.datasets.generate import generate
from kgzoo.zoo.datasets.protocols import with_dangling, with_few_seeds, with_wrong_seeds

DEFAULT_TRAIN_RATIO = 0.3


def load_dataset(
    dataset: str | os.PathLike[str] = "demo",
    *,
    seed: int = 0,
    train_ratio: float | None = None,
    fold: int = 1,
    holdout: float | None = None,
    validation: bool = False,
    few_seeds: float | None = None,
    wrong_seeds: float | None = None,
    dangling: float | None = None,
) -> GraphPair:
    """Load a pair of graphs with its links.

    Data that has its own split keeps it. Other links are split at random, 30% for training.

    Args:
        dataset: a name from `kgzoo datasets`, or a folder in the id layout or OpenEA's.
        seed: draws the split.
        train_ratio: pool all links and split them anew, this share for training.
        fold: which of OpenEA's five splits to take.
        holdout: to tune, score this share of the training links in place of the test links.
        validation: to tune, score the data set's validation links in place of the test links.
        few_seeds: keep only this many of the seeds or, if it is below 1, this share.
        wrong_seeds: this share of the seeds swap their partners.
        dangling: this share of the test links lose one end. Results then have precision, recall and F1.

    Returns:
        A `GraphPair` with its training, validation and test links.

    Example:
        >>> pair = kgzoo.load_dataset("demo")
        >>> len(pair.left), len(pair.train), len(pair.test)
        (300, 81, 189)
    """
    where = os.fspath(dataset)
    is_name = isinstance(dataset, str) and (where in DATASETS or not Path(where).exists())
    if is_name and where == "demo":
        pair, has_split = replace(generate(), name="demo"), False
    elif is_name and Path(where).name == where:
        pair, has_split = read_folder(locate(where), where, fold)
    elif Path(where).is_dir():
        where = os.path.abspath(where)
        pair, has_split = read_folder(Path(where), Path(where).name, fold)
    else:
        raise KgzooError(
            f"{where} is not a folder. Give a data set's folder, or a name from `kgzoo datasets`."
        )
    if train_ratio is not None or not has_split:
        pair = pair.resplit(DEFAULT_TRAIN_RATIO if train_ratio is None else train_ratio, seed)
    if validation and holdout is not None:
        raise KgzooError("--validation and --holdout each choose the links to tune on. Give one of them.")
    if validation:
        if not len(pair.valid):
            raise KgzooError(f"This split of {pair.name} has no validation links. Use --holdout 0.2 instead.")
        pair = scored_on(pair.valid, pair)
    if holdout is not None:
        pair = pair.hold_out(holdout, seed)
    if dangling is not None:
        pair = with_dangling(pair, dangling, seed)
    if few_seeds is not None:
        pair = with_few_seeds(pair, few_seeds, seed)
    if wrong_seeds is not None:
        pair = with_wrong_seeds(pair, wrong_seeds, seed)
    source = Source(where, seed, train_ratio, fold, holdout, validation, few_seeds, wrong_seeds, dangling)
    return replace(pair, source=source)
