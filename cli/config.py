"""`--config FILE.toml`, which every command takes."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from kgzoo.errors import KgzooError, unknown
from kgzoo.formats.addresses import is_server
from kgzoo.formats.packed import read_text


def with_config(command: click.Command) -> click.Command:
    if isinstance(command, click.Group):
        for inner in command.commands.values():
            with_config(inner)
    elif not any(parameter.name == "config" for parameter in command.params):
        command.params.append(
            click.Option(
                ["--config"],
                type=click.Path(exists=True, dir_okay=False, path_type=Path),
                is_eager=True,
                expose_value=False,
                callback=_load,
                help="A TOML file of arguments and options. Those typed here outweigh it.",
            )
        )
    return command


def _load(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    """Its keys stand at the top, or under the command's name.

    Those under another command's are passed over.
    """
    if not path:
        return
    try:
        given = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise KgzooError(f"{path} is no TOML file: {error}.") from None
    names, root = context.command_path.split()[1:], context.find_root().command
    commands = root.commands if isinstance(root, click.Group) else {}
    section = given
    for name in names[-2:] if context.parent and context.parent.parent else names[-1:]:
        section = section[name] if isinstance(section.get(name), dict) else {}
    general = {
        key: value for key, value in given.items() if not (key in list(commands) and isinstance(value, dict))
    }
    context.default_map = _defaults(context.command, general | section, path)


def _defaults(command: click.Command, given: Mapping[str, Any], path: Path) -> dict[str, Any]:
    by_key = {
        flag.lstrip("-").replace("_", "-"): parameter
        for parameter in command.params
        if parameter.expose_value
        for flag in (str(parameter.name), *parameter.opts, *parameter.secondary_opts)
    }
    defaults: dict[str, Any] = {}
    for key, value in given.items():
        if not (parameter := by_key.get(flag := key.replace("_", "-"))):
            raise KgzooError(f"{path}: {unknown('key', key, by_key)}")
        if isinstance(parameter, click.Option) and parameter.is_flag:
            if not isinstance(value, bool):
                raise KgzooError(f"{path}: {key} must be true or false.")
            defaults[str(parameter.name)] = value != (f"--{flag}" in parameter.secondary_opts)
            continue
        if isinstance(value, dict):
            value = [f"{name}={_text(held)}" for name, held in value.items()]
        texts = [
            _located(_text(item), parameter, path) for item in (value if isinstance(value, list) else [value])
        ]
        takes_several = parameter.multiple or parameter.nargs != 1
        if len(texts) != 1 and not takes_several:
            raise KgzooError(f"{path}: {key} takes one value.")
        defaults[str(parameter.name)] = texts if takes_several else texts[0]
    return defaults


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _located(text: str, parameter: click.Parameter, config: Path) -> str:
    """A path starts from the file's own folder, so a job runs alike from anywhere."""
    return (
        str(config.parent / text) if isinstance(parameter.type, click.Path) and not is_server(text) else text
    )
