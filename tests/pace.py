"""The costliest checks cover every model in `make test-all`, and all but these in `make test`."""

import pytest

SLOW = {"rrea-basic", "concord-text", "mraea", "mraea-semi", "rgcn", "kecg", "alinet", "kbat", "mtranse"}


def case(model, *more):
    return pytest.param(model, *more, marks=[pytest.mark.slow] if model in SLOW else [])
