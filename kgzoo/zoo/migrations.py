"""Recipes that have changed since a release. What was stored under the old name keeps the old settings."""

from collections.abc import Mapping
from typing import Any

TWO_FORMS = ("alinet", "gcn-align", "kecg", "mugnn", "rgcn")
_RENAMED = dict.fromkeys(TWO_FORMS, ("form", "fast")) | {"concord-text": ("learn_names", "plain")}
"""By model: a setting that its first recipe did not have, and that recipe's name today."""


def stored_recipe(model: str, recipe: str, settings: Mapping[str, Any]) -> str:
    """Today's name of a stored recipe."""
    if model not in _RENAMED:
        return recipe
    newer_setting, renamed = _RENAMED[model]
    return recipe if newer_setting in settings else renamed
