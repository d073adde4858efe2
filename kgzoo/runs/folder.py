"""The files of a run folder, and the rules for writing into one."""

from pathlib import Path

from kgzoo.errors import KgzooError
from kgzoo.files import STAGING_PREFIX, remove
from kgzoo.runs.record import Record


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.record = path / "kgzoo.json"
        self.checkpoint = path / "checkpoint.npz"
        self.part_checkpoints = path / "parts"
        self.answers = path / "answers.npz"
        self.saved_model = path / "saved_model"

    def earlier_run(self, wanted: Record, resume: bool, overwrite: bool) -> Record | None:
        """The run to go on with, if there is one. Refuses to lose anything unasked; changes nothing."""
        if resume and overwrite:
            raise KgzooError("--resume keeps a run and --overwrite replaces it. Choose one.")
        if not self.record.exists():
            if self.path.is_file() or any(not p.name.startswith(STAGING_PREFIX) for p in self.path.glob("*")):
                raise KgzooError(f"{self.path} holds something other than a kgzoo run. Choose another --out.")
            return None
        if overwrite:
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
