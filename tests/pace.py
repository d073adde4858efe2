"""The costliest checks have all their cases in `make test-all`, and only a few in `make test`."""

import pytest

MAIN_MODELS = ("rrea-semi", "caecgat", "concord", "concord-lite", "gcn-align")


def slow_but(cases, *always):
    """The cases of a test, each a value or a tuple of its arguments. All but those named are marked slow."""
    return [
        pytest.param(
            *case if isinstance(case, tuple) else [case], marks=[] if case in always else [pytest.mark.slow]
        )
        for case in cases
    ]
