"""How many links are wrong: as the probabilities suggest, and as a random audit measures."""

import random
from typing import Any

import numpy as np
from scipy.special import betaincinv, expit, log_expit, logit

from kgzoo.errors import KgzooError
from kgzoo.formats.review_sheet import NO, YES
from kgzoo.store import decisions
from kgzoo.store.store import Store

SPREAD = 1.5
"""On data that the matcher has not met, all log-odds may be off by about this much."""
SHIFTS = np.linspace(-4 * SPREAD, 4 * SPREAD, 241)
TAILS = (0.05, 0.95)
"""A range leaves out a twentieth at either end."""
DEVIATIONS = 1.645
SEED_WORTH = 0.05
"""What a held-out seed tells of the shift. An answer on a pair of probability p tells p(1 − p)."""
AUDITED = 30


def likely_shifts(store: Store) -> tuple[float, float]:
    """The range by which the log-odds may be off, given the answers on pairs that had a probability."""
    query = (
        "SELECT left, right, probability, answer = 'yes' FROM answers JOIN candidates USING (left, right) "
        "WHERE answer != 'skip' AND points IS NOT NULL"
    )
    unlearned = decisions.unlearned(store)
    log_posterior = -(SHIFTS**2) / 2 * (1 / SPREAD**2 + SEED_WORTH * store.fact("method").get("held_out", 0))
    for left, right, probability, is_same in store.rows(query):
        # The probabilities have moved with what was learned, so such an answer only narrows the range.
        outcome = is_same if (left, right) in unlearned else probability
        log_odds = logit(np.clip(probability, 1e-4, 1 - 1e-4)) + SHIFTS
        log_posterior += outcome * log_expit(log_odds) + (1 - outcome) * log_expit(-log_odds)
    mass = np.exp(log_posterior - log_posterior.max()).cumsum()
    low, high = np.interp(TAILS, mass / mass[-1], SHIFTS)
    return min(low, 0), max(high, 0)


def curve(
    probabilities: np.ndarray, thresholds: list[float], shifts: tuple[float, float]
) -> list[dict[str, Any]]:
    """At each threshold: the links, and how many are expected to be wrong and to be missed, with ranges."""
    distinct, counts = np.unique(probabilities, return_counts=True)
    low, high = (expit(logit(distinct) + shift) for shift in shifts)
    points = []
    for threshold in thresholds:
        kept, others = counts * (distinct >= threshold), counts * (distinct < threshold)
        points.append(
            {
                "threshold": threshold,
                "links": int(kept.sum()),
                "wrong": round(float(kept @ (1 - distinct)), 1),
                "wrong_range": _range(kept, 1 - high, 1 - low),
                "missed": round(float(others @ distinct), 1),
                "missed_range": _range(others, low, high),
            }
        )
    return points


def start_audit(store: Store, threshold: float) -> None:
    """Draw links at random from those that reach the threshold and that nobody has confirmed."""
    links = store.rows(
        "SELECT left, right FROM pairings WHERE probability >= ? AND probability < 1", threshold
    )
    if not links:
        raise KgzooError("No link at this threshold is left to check.")
    drawn = random.sample(links, min(AUDITED, len(links)))
    store.state(
        audit={"threshold": threshold, "links": len(links), "pairs": drawn, "generation": store.generation}
    )


def audit_of(store: Store) -> dict[str, Any] | None:
    """The last audit so far. Its range of the precision is that of Clopper and Pearson (1934)."""
    if not (audit := store.fact("audit")):
        return None
    answers = [decisions.answer_on(store, tuple(pair)) for pair in audit["pairs"]]
    right, wrong = answers.count(YES), answers.count(NO)
    least = float(betaincinv(right, wrong + 1, TAILS[0])) if right else 0
    most = float(betaincinv(right + 1, wrong, TAILS[1])) if wrong else 1
    return {
        "threshold": audit["threshold"],
        "links": audit["links"],
        "drawn": len(answers),
        "right": right,
        "wrong": wrong,
        "range": [right / audit["links"]] * 2 if right + wrong == audit["links"] else [least, most],
        "is_outdated": audit["generation"] != store.generation,
    }


def _range(counts: np.ndarray, least: np.ndarray, most: np.ndarray) -> list[int]:
    """Of a count of events with the `least` chances and with the `most`, widened by mere chance."""
    low, high = (
        counts @ p + sign * DEVIATIONS * np.sqrt(counts @ (p * (1 - p)))
        for sign, p in ((-1, least), (1, most))
    )
    return [max(0, int(low)), int(min(counts.sum(), np.ceil(high)))]
