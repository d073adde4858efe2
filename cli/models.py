"""kgzoo models"""

from typing import Any

import click

from kgzoo.zoo import plugins
from kgzoo.zoo.registry import MODELS, find_model
from kgzoo.zoo.runs.pretrained import manifest
from kgzoo.zoo.spec import ModelSpec

from .output import json_option, print_json, print_table


@click.command()
@click.argument("model", required=False)
@json_option
def models(model: str | None, as_json: bool) -> None:
    """List the zoo and the pretrained models, or the settings of one MODEL."""
    pretrained = [{"name": name, **entry} for name, entry in manifest().items()]
    installed = [{"name": name, "from": entry.value} for name, entry in plugins.installed().items()]
    if as_json:
        everything = {"models": list(map(_describe, MODELS.values())), "pretrained": pretrained}
        everything["installed"] = installed
        print_json(_describe(find_model(model)) if model else everything)
    elif model:
        spec = find_model(model)
        click.echo(f"{spec.name}: {spec.summary}\n{spec.citation}\n")
        recipes = list(spec.recipes.values())
        rows = (
            (key, *(getattr(recipe, key) for recipe in recipes), field.description)
            for key, field in type(recipes[0]).model_fields.items()
        )
        print_table(rows, ["Setting", *spec.recipes, "Meaning"])
    else:
        rows = ((s.name, ", ".join(s.recipes), s.decoder, s.summary) for s in MODELS.values())
        print_table(rows, ["Model", "Recipes", "Decoder", "What it is"])
        if installed:
            click.echo()
            print_table((list(entry.values()) for entry in installed), ["Installed model", "From"])
        forms = ("{name}", "{recipe}", "{hits@1:.4f}", "{hits@10:.4f}", "{mrr:.4f}")
        click.echo()
        lines = ([form.format_map(entry) for form in forms] for entry in pretrained)
        print_table(lines, ["Pretrained", "Recipe", "Hits@1", "Hits@10", "MRR"])


def _describe(spec: ModelSpec) -> dict[str, Any]:
    recipes = {name: settings.model_dump(mode="json") for name, settings in spec.recipes.items()}
    return {
        **{key: getattr(spec, key) for key in ("name", "summary", "citation", "decoder")},
        "recipes": recipes,
    }
