"""How many parts a job needs, and whether it can fit the machine."""

import math

import psutil

from kgzoo.engine.parts import WIDTH
from kgzoo.errors import KgzooError
from kgzoo.graph.pair import GraphPair
from kgzoo.models.spec import ModelSpec, Settings

WHOLE_ENTITIES = 500_000
"""Up to here, one model trains on both whole graphs."""
PART_ENTITIES = 250_000
"""A part of this size trains in about 5 GiB."""
SMALLEST_PART = 20
"""Fewer entities would seldom hold a seed and an edge on each side."""


def count_parts(spec: ModelSpec, settings: Settings, pair: GraphPair, parts: int | None) -> int:
    """The number of parts to train in. Refuses a job that cannot fit the machine's memory."""
    count = pair.entity_count
    if parts is None:
        parts = math.ceil(count / PART_ENTITIES) if spec.trains and count > WHOLE_ENTITIES else 1
    if parts > 1 and not spec.trains:
        raise KgzooError(f"{spec.name} trains nothing, so it needs no parts. Leave --parts out.")
    most = max(1, count // SMALLEST_PART)
    if not 1 <= parts <= most:
        raise KgzooError(f"--parts must be from 1 to {most:,} for these graphs, not {parts:,}.")
    needed, memory = _least_bytes(spec, settings, pair, parts), psutil.virtual_memory().total
    if needed > memory:
        helps = {"raise --parts": spec.trains, "lower --set width=…": hasattr(settings, "width")}
        remedies = [*(remedy for remedy in helps if helps[remedy]), "use a larger machine"]
        raise KgzooError(
            f"{spec.name} needs at least {needed / 2**30:,.1f} GiB for {count:,} entities, and this machine "
            f"has {memory / 2**30:,.1f}. To make it fit, {' or '.join(remedies)}."
        )
    return parts


def _least_bytes(spec: ModelSpec, settings: Settings, pair: GraphPair, parts: int) -> int:
    """A lower bound on peak memory, from the [N, width] float32 tables that must exist at once."""
    width = getattr(settings, "width", None) or getattr(settings, "name_width", 0)
    # Training holds weights, their gradient and the optimiser's state, and two tables a layer.
    tables = 3 + 2 * getattr(settings, "depth", 1) if spec.trains else 2
    joined_width = WIDTH if parts > 1 else 0
    return 4 * pair.entity_count * (width * tables // parts + joined_width) + pair.edges.nbytes
