"""Bringing a run's record or a `.keras` config of an earlier format up to date, in memory."""

from typing import Any

RUN_FORMAT = 2
KERAS_FORMAT = 2
TWO_FORMS = ("alinet", "gcn-align", "kecg", "mugnn", "rgcn")
_RENAMED_RECIPES = dict.fromkeys(TWO_FORMS, ("form", "fast")) | {"concord-text": ("learn_names", "plain")}
"""By model: a setting that its first recipe did not have, and that recipe's name today."""


def migrate_record(record: dict[str, Any]) -> dict[str, Any]:
    """The content of a kgzoo.json, as the present format has it. Its `format_version` stays."""
    if record["format_version"] == 1:
        # The first runs of this format had no names or extras to fingerprint.
        fingerprints = {"names": None, "extras": None} | record["fingerprints"]
        record = _from_format_1(record) | {"fingerprints": fingerprints}
    return record


def migrate_keras_config(config: dict[str, Any]) -> dict[str, Any]:
    return _from_format_1(config) if config["format_version"] == 1 else config


def _from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Names were cut by the first version of the n-grams, and some recipes had other names."""
    recipe = stored["recipe"]
    if stored["model"] in _RENAMED_RECIPES:
        newer_setting, renamed = _RENAMED_RECIPES[stored["model"]]
        recipe = recipe if newer_setting in stored["settings"] else renamed
    return stored | {"recipe": recipe, "ngram_version": 1}
