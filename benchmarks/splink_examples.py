"""Splink on the data of three of its own examples, set up by hand in their manner. It prints F1 by pairs.

Usage: KGZOO_DATA=FOLDER python benchmarks/splink_examples.py

Install splink and pandas in an environment of their own. Results go to benchmarks/results/splink.json.
"""

import json
import logging
import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import splink
import splink.comparison_library as cl
from splink import DuckDBAPI, Linker, SettingsCreator, block_on

RECORDS = Path(os.environ["KGZOO_DATA"], "records")
THRESHOLDS = (0.5, 0.9, 0.95)
"""Its examples use these. The best one counts, which favours it."""


def trained(tables: list[pd.DataFrame], sure: list, training: list, **settings) -> Linker:
    database = DuckDBAPI()
    frames = [database.register(table, dataset_display_name=f"table{n}") for n, table in enumerate(tables)]
    kind = "link_only" if len(tables) > 1 else "dedupe_only"
    linker = Linker(frames, SettingsCreator(link_type=kind, unique_id_column_name="id", **settings))
    logging.disable(logging.CRITICAL)
    if sure:
        linker.training.estimate_probability_two_random_records_match(sure, recall=0.6)
    linker.training.estimate_u_using_random_sampling(max_pairs=5e6, seed=0)
    for rule in training:
        linker.training.estimate_parameters_using_expectation_maximisation(rule)
    return linker


def pair_count(labels: Iterable) -> int:
    return sum(size * (size - 1) // 2 for size in Counter(labels).values())


def people(name: str, place: str, further: list, blocks: list[tuple[str, ...]]) -> float:
    table = pd.read_csv(RECORDS / name / "records.csv", dtype=object)
    comparisons = [
        *map(cl.NameComparison, ("first_name", "surname")),
        cl.DateOfBirthComparison("dob", input_is_string=True),
        cl.ExactMatch(place).configure(term_frequency_adjustments=True),
        *further,
    ]
    linker = trained(
        [table],
        [block_on("first_name", "surname", "dob")],
        [block_on("first_name", "surname"), block_on("dob")],
        comparisons=comparisons,
        blocking_rules_to_generate_predictions=[block_on(*columns) for columns in blocks],
    )
    truth = dict(line.split("\t") for line in (RECORDS / name / "clusters.tsv").read_text().splitlines())
    pairs, scores = linker.inference.predict(), []
    for threshold in THRESHOLDS:
        found = linker.clustering.cluster_pairwise_predictions_at_threshold(
            pairs, threshold
        ).as_pandas_dataframe()
        right = pair_count(zip(found.cluster_id, found.id.map(truth), strict=True))
        scores.append(2 * right / (pair_count(found.cluster_id) + pair_count(truth.values())))
    return max(scores)


def transactions() -> float:
    folder = RECORDS / "transactions"
    tables = [
        pd.read_csv(folder / f"{side}.csv", parse_dates=["transaction_date"]) for side in ("left", "right")
    ]
    days = "date_diff('day', transaction_date_l, transaction_date_r)"
    lag = [
        {"sql_condition": "transaction_date_l IS NULL OR transaction_date_r IS NULL", "is_null_level": True},
        *({"sql_condition": f"{days} BETWEEN 0 AND {most}"} for most in (1, 4, 10, 30)),
        {"sql_condition": "ELSE"},
    ]
    near = "date_diff('day', l.transaction_date, r.transaction_date) BETWEEN 0 AND 30"
    linker = trained(
        tables,
        [],
        [block_on("memo"), block_on("amount")],
        probability_two_random_records_match=1 / len(tables[0]),
        comparisons=[
            cl.CustomComparison(
                [
                    {"sql_condition": "amount_l IS NULL OR amount_r IS NULL", "is_null_level": True},
                    *(
                        {"sql_condition": f"abs(amount_l - amount_r) <= {share} * amount_l"}
                        for share in (0, 0.01, 0.03, 0.1, 0.3)
                    ),
                    {"sql_condition": "ELSE"},
                ],
                "amount",
            ),
            cl.LevenshteinAtThresholds("memo", [2, 6, 10]),
            cl.CustomComparison(lag, "transaction_date"),
        ],
        blocking_rules_to_generate_predictions=[
            f"{near} AND substr(l.memo, 1, 3) = substr(r.memo, 1, 3)",
            f"{near} AND l.amount / r.amount BETWEEN 0.9 AND 1.1",
            block_on("amount"),
        ],
    )
    truth = {tuple(line.split("\t")) for line in (folder / "links.tsv").read_text().splitlines()}
    pairs = linker.inference.predict(threshold_match_probability=THRESHOLDS[0]).as_pandas_dataframe()
    kept = (pairs[pairs.match_probability >= threshold] for threshold in THRESHOLDS)
    found = [set(zip(links.id_l, links.id_r, strict=True)) for links in kept]
    return max(2 * len(links & truth) / (len(links) + len(truth)) for links in found)


if __name__ == "__main__":
    by_name = [("surname", "dob"), ("first_name", "dob"), ("first_name", "surname")]
    by_postcode = [("postcode_fake", column) for column in ("first_name", "surname", "dob")]
    occupation = cl.ExactMatch("occupation").configure(term_frequency_adjustments=True)
    scores = {
        "historical": people(
            "historical",
            "birth_place",
            [cl.PostcodeComparison("postcode_fake"), occupation],
            [*by_name, *by_postcode, ("dob", "birth_place")],
        ),
        "fake_1000": people(
            "fake_1000",
            "city",
            [cl.EmailComparison("email")],
            [("first_name",), ("surname",), ("dob",), ("email",)],
        ),
        "transactions": transactions(),
    }
    results = {name: {"f1": f1, "version": splink.__version__} for name, f1 in scores.items()}
    (Path(__file__).parent / "results" / "splink.json").write_text(json.dumps(results, indent=1) + "\n")
    print(results)
