"""Writing a run's SavedModel. Its graph holds none of the data, which it reads from its assets."""

import base64
import os
import shutil
from contextlib import suppress
from importlib import metadata, resources
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from kgzoo.arrays import fingerprint
from kgzoo.files import cache_folder, staged
from kgzoo.graph.graph import SIDES
from kgzoo.runtime import prepare_tensorflow
from kgzoo.zoo.runs.answers import Answers
from kgzoo.zoo.runs.folder import SERVING_VERSION, RunFolder
from kgzoo.zoo.runs.record import Record

if TYPE_CHECKING:
    import keras


def save_outputs(answers: Answers, model: "keras.Model | None", record: Record, folder: RunFolder) -> None:
    answers.save(folder.answers)
    record.versions["tensorflow"] = metadata.version("tensorflow")
    export(answers, model, folder)
    record.serving_version = SERVING_VERSION


def export(answers: Answers, model: "keras.Model | None", folder: RunFolder) -> None:
    """Write the SavedModel of saved answers, and the same again in a numbered folder inside it."""
    with staged(folder.saved_model) as draft:
        assets = draft.with_name("assets")
        _write_assets(answers, folder.answers, assets)
        kept = _kept_graph(answers) if model is None else None
        if kept and kept.is_dir():
            shutil.copytree(kept, draft)
        else:
            prepare_tensorflow()
            from kgzoo.zoo.runs.served import save

            save(answers, model, assets, draft)
            shutil.rmtree(draft / "assets")
            if kept:
                (draft / "fingerprint.pb").unlink()  # It would call the models of all runs one.
                with suppress(OSError), staged(kept) as copy:
                    shutil.copytree(draft, copy)
        assets.rename(draft / "assets")
        numbered = shutil.copytree(draft, draft.with_name("numbered"), copy_function=_link)
        numbered.rename(draft / str(SERVING_VERSION))


def _write_assets(answers: Answers, archive: Path, assets: Path) -> None:
    assets.mkdir()
    _link(archive, assets / "answers.npz")
    keys = (f"{side}\t{entity}".encode() for side in SIDES for entity in answers.entities[side])
    # An identifier may hold a line break.
    (assets / "entities").write_bytes(b"".join(base64.urlsafe_b64encode(key) + b"\n" for key in keys))
    formula, listing = answers.formula, answers.formula.listing()
    arrays = {
        "vector_bytes": np.array(Answers.vector_bytes(archive), "<i8"),
        "left_offsets": formula.left_offsets.astype("<f4"),
        "right_offsets": formula.right_offsets.astype("<f4"),
        "listed_start": listing.indptr.astype("<i8"),
        "listed_columns": listing.indices.astype("<i8"),
        "listed_scores": listing.data.astype("<f4"),
    }
    for name, array in arrays.items():
        array.tofile(assets / name)


def _kept_graph(answers: Answers) -> Path:
    """Where the graph for all such answers is kept. To make one, TensorFlow takes seconds to start."""
    source = resources.files(__package__).joinpath("served.py").read_text(encoding="utf-8")
    formula, width = answers.formula, answers.embeddings.vectors.shape[1]
    traits = formula.metric, formula.scale, width, answers.stored_type, metadata.version("tensorflow"), source
    return cache_folder() / "exports" / fingerprint(list(map(str, traits)))[:16]


def _link(source: str | Path, target: str | Path) -> None:
    """A hard link takes no space, but not every file system has them."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copy(source, target)
