"""What the folder of a sentence encoder says about running it, in the layout of sentence-transformers."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from kgzoo.errors import KgzooError
from kgzoo.files import reading

WEIGHTS = "model.safetensors"
NEEDED = ("config.json", "tokenizer.json", WEIGHTS)
KINDS = ("bert", "distilbert", "roberta", "xlm-roberta")
POOLINGS = {"cls": "cls_token", "max": "max_tokens", "mean": "mean_tokens"}
"""Each with its flag in older folders, in the order in which those join them."""
ACTIVATIONS = ("Identity", "Tanh")
_E5 = re.compile(r"\be5-(small|base|large)\b(?!.*instruct)")
E5_PREFIX = "query: "
"""The E5 models need it to compare like with like, which only their cards say."""


@dataclass(frozen=True)
class Module:
    """A step after the pooling: `Normalize`, or `Dense` with an activation."""

    kind: str
    folder: Path
    activation: str = ""


@dataclass(frozen=True)
class EncoderFolder:
    """`config` is the transformer's, with BERT's names for its sizes."""

    path: Path
    config: dict[str, Any]
    poolings: tuple[str, ...]
    modules: tuple[Module, ...]
    prefix: str
    max_tokens: int
    lowers_case: bool

    @classmethod
    def open(cls, model: str) -> Self:
        """A folder, or a Hugging Face name. Refuses a model that would not give its own vectors."""
        path = locate(model)
        config, sentence_config = _transformer_config(model, path), _json(path / "sentence_bert_config.json")
        prompting = _json(path / "config_sentence_transformers.json")
        prefix = (prompting.get("prompts") or {}).get(prompting.get("default_prompt_name"), "")
        if not prefix and _E5.search(Path(model).name.lower()):
            prefix = E5_PREFIX
        positions = config["max_position_embeddings"] - config["first_position"]
        longest = sentence_config.get("max_seq_length") or _json(path / "tokenizer_config.json").get(
            "model_max_length"
        )
        poolings, modules = _steps(model, path, has_prefix=bool(prefix))
        max_tokens = int(min(longest or positions, positions))
        return cls(
            path, config, poolings, modules, prefix, max_tokens, sentence_config.get("do_lower_case", False)
        )

    @property
    def files(self) -> list[Path]:
        """All that the vectors depend on."""
        found = (file for ending in ("json", "safetensors") for file in self.path.rglob(f"*.{ending}"))
        return sorted(found)


def locate(model: str, may_download: bool = True) -> Path:
    """A model's folder: the given one, or that of a Hugging Face model, downloaded if need be."""
    try:
        import huggingface_hub  # noqa: F401
        import safetensors  # noqa: F401
        import tokenizers  # noqa: F401
    except ImportError:
        raise KgzooError(
            'This encoder needs the extra kgzoo[text]. In a clone of kgzoo, run: pip install ".[text]"'
        ) from None
    folder = Path(model) if Path(model).is_dir() else _from_hub(model, may_download)
    if missing := [file for file in NEEDED if not (folder / file).is_file()]:
        raise KgzooError(
            f"{model} lacks {', '.join(missing)}. Give a model in the sentence-transformers format."
        )
    return folder


def _is_whole(folder: Path) -> bool:
    """An interrupted download leaves some of the files in the cache."""
    modules = _json(folder / "modules.json")
    of_modules = [
        folder / module["path"] / file
        for module in (modules if isinstance(modules, list) else ())
        for kind, file in (("Pooling", "config.json"), ("Dense", "config.json"), ("Dense", WEIGHTS))
        if module["type"].endswith(kind)
    ]
    return all(file.is_file() for file in [*(folder / name for name in NEEDED), *of_modules])


def _from_hub(model: str, may_download: bool) -> Path:
    """A whole copy in the cache is used as it is, so that the vectors stay the same and no site is asked."""
    from huggingface_hub import snapshot_download

    def fetch(only_cached: bool) -> Path:
        wanted = ["*.json", WEIGHTS, f"*_Dense/{WEIGHTS}"]
        return Path(
            snapshot_download(
                model, allow_patterns=wanted, ignore_patterns="onnx/*", local_files_only=only_cached
            )
        )

    with suppress(OSError, ValueError):
        if _is_whole(cached := fetch(only_cached=True)):
            return cached
    if not may_download:
        raise KgzooError(
            f"The encoder {model} is not on this machine. Run kgzoo align with --encoder to get it."
        )
    try:
        return fetch(only_cached=False)
    except Exception as error:  # The hub raises the errors of whichever HTTP client it uses.
        raise KgzooError(
            f"{model} is not a folder, and Hugging Face did not give it ({type(error).__name__}). "
            "Check the name, or give a folder that holds the model."
        ) from error


def _transformer_config(model: str, path: Path) -> dict[str, Any]:
    config = _json(path / "config.json")
    if (kind := config.get("model_type")) not in KINDS:
        raise _refusal(model, f"its transformer is of the kind {kind}, not {' or '.join(KINDS)}")
    if kind == "distilbert":
        config |= {
            "num_hidden_layers": config.get("n_layers", 6),
            "num_attention_heads": config.get("n_heads", 12),
        }
        config |= {"hidden_act": config.get("activation", "gelu")}
    for key, usual in {
        "hidden_act": "gelu",
        "position_embedding_type": "absolute",
        "is_decoder": False,
    }.items():
        if config.get(key, usual) != usual:
            raise _refusal(model, f"its {key} is {config[key]}, not {usual}")
    first_position = config.get("pad_token_id", 1) + 1 if kind.endswith("roberta") else 0
    return (
        {"layer_norm_eps": 1e-12, "max_position_embeddings": 512}
        | config
        | {"first_position": first_position}
    )


def _steps(model: str, path: Path, has_prefix: bool) -> tuple[tuple[str, ...], tuple[Module, ...]]:
    """The poolings, and what follows them. A plain transformer's tokens are averaged."""
    if not (listed := _json(path / "modules.json")):
        return ("mean",), ()
    kinds = [re.sub(r"^sentence_transformers\..*\.", "", module["type"]) for module in listed]
    if kinds[:2] != ["Transformer", "Pooling"] or not set(kinds[2:]) <= {"Dense", "Normalize"}:
        raise _refusal(model, f"its modules are {', '.join(kinds)}")
    pooling, *folders = (path / module["path"] for module in listed[1:])
    modules = [
        _dense(model, folder) if kind == "Dense" else Module(kind, folder)
        for kind, folder in zip(kinds[2:], folders, strict=True)
    ]
    return _poolings(model, pooling, has_prefix), tuple(modules)


def _poolings(model: str, folder: Path, has_prefix: bool) -> tuple[str, ...]:
    config = _json(folder / "config.json")
    flags = [
        key.removeprefix("pooling_mode_") for key in config if key.startswith("pooling_mode_") and config[key]
    ]
    modes = config.get("pooling_mode") or [mode for mode, flag in POOLINGS.items() if flag in flags]
    modes = [modes] if isinstance(modes, str) else modes
    if not config:
        raise _refusal(model, f"it lacks {folder.name}/config.json")
    if unknown := [*set(modes) - set(POOLINGS), *set(flags) - set(POOLINGS.values())]:
        raise _refusal(model, f"it pools by {unknown[0]}")
    if has_prefix and not config.get("include_prompt", True):
        raise _refusal(model, "its pooling leaves the prefix out")
    return tuple(modes or ["mean"])


def _dense(model: str, folder: Path) -> Module:
    config = _json(folder / "config.json")
    if not (config and (folder / WEIGHTS).is_file()):
        raise _refusal(model, f"{folder.name} lacks config.json or {WEIGHTS}")
    activation = config.get("activation_function", "Tanh").rpartition(".")[2]
    if activation not in ACTIVATIONS or config.get("use_residual"):
        raise _refusal(model, f"{folder.name} is no plain layer with {' or '.join(ACTIVATIONS)}")
    return Module("Dense", folder, activation)


def _json(path: Path) -> Any:
    """Most of a model's files are optional."""
    with reading(path, "Get the model again."):
        return json.loads(path.read_bytes()) if path.exists() else {}


def _refusal(model: str, reason: str) -> KgzooError:
    return KgzooError(
        f"kgzoo cannot give the vectors of {model}, because {reason}. "
        "Choose another model, such as sentence-transformers/LaBSE."
    )
