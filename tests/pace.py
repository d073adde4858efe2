"""The costliest checks cover every model in `make test-all`, and only these in `make test`."""

import pytest

ALWAYS = {"rrea-semi", "caecgat", "concord", "concord-lite", "gcn-align"}


def case(model, *more):
    return pytest.param(model, *more, marks=[] if model in ALWAYS else [pytest.mark.slow])


def slow_but(values, *always):
    return [pytest.param(value, marks=[] if value in always else [pytest.mark.slow]) for value in values]
