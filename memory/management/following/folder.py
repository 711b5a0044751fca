"""A follower's folder: its checkpoints, the keys that signed them, and the evidence of what went wrong."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import AwareDatetime, BaseModel, ValidationError

from audit import checkpoint_files, clock
from audit.epochs import log_of
from audit.proofs.note import Checkpoint, VerifierKey
from memory.errors import Conflict, Invalid
from memory.inputs.drafts import drafting
from memory.inputs.files import read_file
from memory.management.files import checkpoint_from, key_from
from memory.management.following.reports import Report, Status
from memory.management.following.signed import Signed

_MOST = 2**20


class _Progress(BaseModel):
    """It names the newest checkpoint, so that the loss of that file does not pass for a fresh start."""

    epoch: int
    size: int
    proved_at: AwareDatetime


@contextmanager
def holding(path: Path, key: VerifierKey) -> Iterator["Folder"]:
    """The folder, for this follower alone."""
    if not (log := log_of(key.name)):
        raise Invalid("--key is not the key of an account. It is what `public_key` prints.")
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Invalid(f"Cannot use {path} as a folder: {error.strerror}.") from None
    try:
        lock = FileLock(path / "follow.lock").acquire(blocking=False)
    except Timeout:
        raise Conflict(f"Another follower is using {path}.") from None
    with lock:
        yield Folder(path, key, *log)


class Folder:
    def __init__(self, path: Path, key: VerifierKey, account: str, epoch: int) -> None:
        self.path, self.key, self.account, self.key_epoch = path, key, account, epoch
        self._progress, self._failure = path / "progress.json", path / "FAILED.json"
        self.last: Signed | None = None
        self.last_file: Path | None = None
        self.proved_at: datetime | None = None
        for newest in checkpoint_files.kept_in(path)[-1:]:
            self.last, self.last_file = self._opened(newest), newest.path
            self._check_belongs(self.last)
        if self._progress.exists():
            self._check_progress()

    def keep(self, signed: Signed) -> None:
        """For a checkpoint that was proved to contain the last one."""
        if signed != self.last:
            if not (key_file := self.path / f"key-{signed.key.id.hex()}.txt").exists():
                _write(key_file, f"{signed.key}\n")
            self.last_file = checkpoint_files.keep_in(self.path, signed.epoch, signed.checkpoint)
            self.last = signed
        self.proved_at = clock.now()
        progress = _Progress(epoch=signed.epoch, size=signed.size, proved_at=self.proved_at)
        _write(self._progress, progress.model_dump_json())

    def set_aside(self, checkpoint: Checkpoint) -> Path:
        """Keep a signed checkpoint that lacks its proof. Only the first after each kept one, so no disk fills up."""
        if not self._aside.exists():
            self._aside.parent.mkdir(exist_ok=True)
            _write(self._aside, checkpoint.note)
        return self._aside

    def unproven(self) -> Signed | None:
        """The checkpoint that was set aside since the last was kept."""
        with suppress(Invalid):
            checkpoint = checkpoint_from(self._aside, self.key.public)
            return Signed(checkpoint, self.key.public, *(log_of(checkpoint.origin) or ("", 0)))
        return None

    @property
    def _aside(self) -> Path:
        return self.path / "evidence" / f"unproven-after-{self.last.size if self.last else 0}.checkpoint"

    def failure(self) -> Report | None:
        if not self._failure.exists():
            return None
        try:
            return Report.model_validate_json(read_file(self._failure, _MOST))
        except ValidationError:
            message = f"A contradiction was found earlier, and {self._failure} cannot be read. See evidence/ beside it."
            return Report(status=Status.FORK, message=message, is_final=True)

    def fail(self, report: Report, files: dict[str, str]) -> Report:
        """Store a contradiction with its evidence, which stays even if the failure is cleared."""
        case = self.path / "evidence" / f"{report.at:%Y%m%dT%H%M%S.%fZ}-{report.status}"
        case.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            _write(case / name, text)
        report = report.model_copy(update={"evidence": [str(case / name) for name in files]})
        for path in (case / "report.json", self._failure):
            _write(path, report.model_dump_json(indent=2))
        return report

    def clear_failure(self) -> None:
        self._failure.unlink()

    def _opened(self, newest: checkpoint_files.Kept) -> Signed:
        publics = [self.key.public]
        for path in sorted(self.path.glob("key-*.txt")):
            with suppress(Invalid):
                publics.append(key_from(str(path)).public)
        problem = "It is not the checkpoint that its name says."
        for public in reversed(publics):
            try:
                checkpoint = checkpoint_from(newest.path, public)
            except Invalid as error:
                problem = error.message
                continue
            account, epoch = log_of(checkpoint.origin) or ("", 0)
            if (epoch, checkpoint.size) == (newest.epoch, newest.size):
                return Signed(checkpoint, public, account, epoch)
        raise self._damaged(f"{newest.path.name} cannot be used. {problem}")

    def _check_belongs(self, last: Signed) -> None:
        # Only a new epoch brings a new key. Two installations often have an account of the same name.
        is_successor = self.key_epoch > last.epoch
        if last.account != self.account or not (last.public == self.key.public or is_successor):
            raise Invalid(
                f"{self.path} holds the checkpoints of {last.checkpoint.origin}, and --key is of {self.key.name}. "
                "Give each account a folder of its own, and its newest key."
            )

    def _check_progress(self) -> None:
        try:
            progress = _Progress.model_validate_json(read_file(self._progress, _MOST))
        except ValidationError:
            raise self._damaged(f"{self._progress.name} cannot be read.") from None
        if not self.last or (self.last.epoch, self.last.size) < (progress.epoch, progress.size):
            raise self._damaged(f"its newest checkpoint, of {progress.size:,} entries, is missing.")
        self.proved_at = progress.proved_at

    def _damaged(self, why: str) -> Invalid:
        return Invalid(
            f"{self.path} is damaged: {why} Put back a copy. To go on from the newest checkpoint that is whole, "
            f"move {self._progress.name} and any damaged checkpoint away."
        )


def _write(path: Path, text: str) -> None:
    with drafting(path) as draft:
        draft.write_bytes(text.encode())
