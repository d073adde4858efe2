"""Make tests/fixtures/encoders: tiny random models, and the vectors that sentence-transformers gives.

Usage: python tests/encoder_references.py, where sentence-transformers is installed. kgzoo is not needed.
"""

import json
import shutil
import string
import tempfile
from pathlib import Path

import numpy as np
import sentence_transformers
import tokenizers
import torch
import transformers
from sentence_transformers import SentenceTransformer, models

FOLDER = Path(__file__).parent / "fixtures" / "encoders"
TEXTS = ["Germany", "德国", "Москва", " Ada  Lovelace ", "ada lovelace", "東京タワー", "a b " * 300 + "end"]
PUBLISHED = {
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": None,
    "sentence-transformers/LaBSE": None,
    "intfloat/e5-small-v2": "query: ",
}
"""Each with the prefix that its card asks for."""


def tiny(kind: type, folder: Path, **sizes: int) -> str:
    pieces = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", ":", *string.ascii_letters]
    pieces += [f"##{letter}" for letter in string.ascii_lowercase]
    numbers = {piece: number for number, piece in enumerate(pieces)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordPiece(numbers, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.post_processor = tokenizers.processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="[PAD]", model_max_length=14
    ).save_pretrained(folder)
    sizes |= {
        "hidden_size": 8,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "max_position_embeddings": 16,
    }
    model = kind(kind.config_class(vocab_size=len(pieces), pad_token_id=1, **sizes))
    for weight in model.parameters():
        torch.nn.init.normal_(weight, std=0.5)
    model.save_pretrained(folder)
    return str(folder)


def write_tiny_models(scratch: Path) -> None:
    torch.manual_seed(0)
    tiny(transformers.BertForMaskedLM, FOLDER / "plain-bert", intermediate_size=12)
    bert = tiny(transformers.BertModel, scratch / "bert", intermediate_size=12)
    roberta = tiny(transformers.XLMRobertaModel, scratch / "roberta", intermediate_size=12, type_vocab_size=1)
    distilled = tiny(transformers.DistilBertModel, scratch / "distilled", hidden_dim=12)
    made = {
        "bert": SentenceTransformer(
            modules=[
                models.Transformer(bert, max_seq_length=10),
                models.Pooling(8, "cls"),
                models.Dense(8, 6),
            ],
            prompts={"name": "n: "},
            default_prompt_name="name",
        ),
        "xlm-roberta": SentenceTransformer(
            modules=[models.Transformer(roberta), models.Pooling(8, ("max", "mean"))]
        ),
        "distilbert": SentenceTransformer(
            modules=[
                models.Transformer(distilled, do_lower_case=True),
                models.Pooling(8, "mean"),
                models.Normalize(),
                models.Dense(8, 6, bias=False, activation_function=torch.nn.Identity()),
            ]
        ),
    }
    for name, model in made.items():
        model.save(str(FOLDER / name), create_model_card=False)


if __name__ == "__main__":
    shutil.rmtree(FOLDER, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        write_tiny_models(Path(scratch))
    vectors = {path.name: SentenceTransformer(str(path)).encode(TEXTS) for path in sorted(FOLDER.iterdir())}
    for name, prefix in PUBLISHED.items():
        vectors[name.split("/")[1]] = SentenceTransformer(name).encode(TEXTS, prompt=prefix)
    np.savez_compressed(FOLDER / "vectors.npz", **vectors)
    made_by = {"sentence-transformers": sentence_transformers.__version__, "texts": TEXTS}
    (FOLDER / "vectors.json").write_text(json.dumps(made_by, ensure_ascii=False) + "\n", "utf-8")
