"""The files of a run folder, and the rules for writing into one."""

import zipfile
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from kgzoo.errors import KgzooError
from kgzoo.files import LOCK, STAGING_PREFIX, claimed, remove
from kgzoo.zoo.runs.record import Record

SERVING_VERSION = 1
"""TensorFlow Serving looks for a model in a numbered folder."""
_EXPORT_FILES = ("saved_model.pb", "variables/variables.index", "variables/variables.data-00000-of-00001")


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.record = path / "kgzoo.json"
        self.checkpoint = path / "checkpoint.npz"
        self.part_checkpoints = path / "parts"
        self.answers = path / "answers.npz"
        self.saved_model = path / "saved_model"

    def claim(self) -> AbstractContextManager[None]:
        """Lock the folder, unless it is somebody else's."""
        foreign = [path for path in self.path.glob("*") if not path.name.startswith((STAGING_PREFIX, LOCK))]
        if self.path.is_file() or (foreign and not self.record.exists()):
            raise KgzooError(f"{self.path} holds something other than a kgzoo run. Choose another --out.")
        return claimed(self.path)

    def missing_parts(self, record: Record, has_checkpoint: bool) -> list[str]:
        """What a finished run should hold and does not. An archive that was cut short counts as missing."""
        archives = [self.answers, self.checkpoint] if has_checkpoint else [self.answers]
        missing = [path for path in archives if not zipfile.is_zipfile(path)]
        exports = [self.saved_model]
        if record.serving_version:
            exports.append(self.saved_model / str(record.serving_version))
        shared = [export / "assets" / self.answers.name for export in exports if any(export.glob("assets/*"))]
        has_files = all((export / file).is_file() for export in exports for file in _EXPORT_FILES)
        if not (has_files and all(map(zipfile.is_zipfile, shared))):
            missing.append(self.saved_model)
        return [path.name for path in missing]

    def resumed_options(self, model: str, recipe: str | None) -> dict[str, Any]:
        """What `Job.plan` takes from the run to go on with."""
        if not self.record.exists() or (earlier := Record.load(self.record)).model != model:
            return {}
        return {
            "recipe": recipe or earlier.recipe,
            "ngram_version": earlier.ngram_version,
            "trusts_seeds": not earlier.wrong_seeds,
        }

    def earlier_run(self, wanted: Record, resume: bool, overwrite: bool) -> Record | None:
        """The run to go on with, if there is one. Refuses to lose anything unasked; changes nothing."""
        if resume and overwrite:
            raise KgzooError("--resume keeps a run and --overwrite replaces it. Choose one.")
        if overwrite or not self.record.exists():
            return None
        if not resume:
            raise KgzooError(
                f"{self.path} already holds a run. Add --resume to go on with it, --overwrite to replace it, "
                "or choose another --out."
            )
        earlier = Record.load(self.record)
        if differences := earlier.differences(wanted):
            raise KgzooError(
                f"Cannot resume {self.path}: it has {'; '.join(differences)}. "
                "Repeat its options, which kgzoo.json lists, or start anew with --overwrite."
            )
        return earlier

    def begin(self, record: Record, keep_checkpoint: bool) -> None:
        """Clear kgzoo's own files, in an order that never pairs a record with another run's state."""
        if not keep_checkpoint:
            remove(self.checkpoint)
            remove(self.part_checkpoints)
        record.save(self.record)
        for path in (self.answers, self.saved_model, *self.path.glob(f"{STAGING_PREFIX}*")):
            remove(path)
