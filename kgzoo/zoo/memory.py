"""How many parts a job needs, and whether it can fit the machine."""

import math

import psutil

from kgzoo.compute.search.products import gpu_memory
from kgzoo.errors import KgzooError
from kgzoo.graph.pair import GraphPair
from kgzoo.runtime import ON_THE_CPU
from kgzoo.zoo.parts import WIDTH
from kgzoo.zoo.spec import ModelSpec, Settings

WHOLE_ENTITIES = 500_000
"""Up to here, one model trains on both whole graphs."""
PART_ENTITIES = 250_000
"""A part of this size trains in about 5 GiB."""
SMALLEST_PART = 20
"""Fewer entities would seldom hold a seed and an edge on each side."""


def count_parts(spec: ModelSpec, settings: Settings, pair: GraphPair, parts: int | None) -> int:
    """The number of parts to train in. Refuses a job that cannot fit the machine's or the GPU's memory."""
    count = pair.entity_count
    if parts is None:
        parts = math.ceil(count / PART_ENTITIES) if spec.trains and count > WHOLE_ENTITIES else 1
    if parts > 1 and not spec.trains:
        raise KgzooError(f"{spec.name} trains nothing, so it needs no parts. Leave --parts out.")
    most = max(1, count // SMALLEST_PART)
    if not 1 <= parts <= most:
        raise KgzooError(f"--parts must be from 1 to {most:,} for these graphs, not {parts:,}.")
    helps = {"raise --parts": spec.trains, "lower --set width=…": hasattr(settings, "width")}
    remedies = [remedy for remedy in helps if helps[remedy]]
    training = _training_bytes(spec, settings, pair) // parts
    joined = 4 * count * WIDTH if parts > 1 else 0
    in_all = training + joined + 2 * pair.triples.nbytes
    limits = [("this machine", in_all, psutil.virtual_memory().total, "use a larger machine")]
    if spec.trains and (card := gpu_memory()):
        limits.append(("its GPU", training, card, ON_THE_CPU))
    for place, needed, memory, last_resort in limits:
        if needed > memory:
            raise KgzooError(
                f"{spec.name} needs at least {needed / 2**30:,.1f} GiB for {count:,} entities, and {place} "
                f"has {memory / 2**30:,.1f}. To make it fit, {' or '.join([*remedies, last_resort])}."
            )
    return parts


def _training_bytes(spec: ModelSpec, settings: Settings, pair: GraphPair) -> int:
    """A lower bound on peak memory, from the [N, width] float32 tables that must exist at once."""
    width = getattr(settings, "width", None) or getattr(settings, "name_width", 0)
    # Training holds weights, their gradient and the optimiser's state, and two tables a layer.
    tables = 3 + 2 * getattr(settings, "depth", 1) if spec.trains else 2
    return 4 * pair.entity_count * width * tables
