"""The checkpoints that an installation keeps outside its database: a folder for each log, and a file for each."""

import os
import re
import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote, unquote

from django.conf import settings

from audit.errors import Fault
from audit.proofs.note import Checkpoint, Unproven

NEWEST_KEPT = 200

_NAME = re.compile(r"(\d+)-(\d+)\.checkpoint")


@dataclass(frozen=True, order=True)
class Kept:
    epoch: int
    size: int
    path: Path

    def __str__(self) -> str:
        return f"the kept checkpoint {self.path.parent.name}/{self.path.name}"

    @property
    def written_at(self) -> datetime:
        return datetime.fromtimestamp(self.path.stat().st_mtime, UTC)

    @property
    def stamp_path(self) -> Path:
        return self.path.with_suffix(".tsr")

    @property
    def is_stamped(self) -> bool:
        return self.stamp_path.exists()

    def read(self, public: bytes | None = None) -> Checkpoint:
        try:
            note = self.path.read_bytes().decode(errors="replace")
            return Checkpoint.read(note) if public is None else Checkpoint.opened(note, public)
        except Unproven as error:
            raise Fault(f"{self}: {error}") from None


def folder_of(name: str) -> Path:
    return Path(settings.CHECKPOINTS, quote(name, safe="").replace(".", "%2E"))


def names() -> list[str]:
    """Of the logs that have a checkpoint."""
    found = (unquote(folder.name) for folder in Path(settings.CHECKPOINTS).glob("*"))
    return sorted(name for name in found if kept(name))


def kept(name: str) -> list[Kept]:
    return kept_in(folder_of(name))


def kept_in(folder: Path) -> list[Kept]:
    """Oldest first."""
    named = ((_NAME.fullmatch(path.name), path) for path in folder.glob("*.checkpoint"))
    return sorted(Kept(int(found[1]), int(found[2]), path) for found, path in named if found)


def write_whole(path: Path, content: bytes) -> None:
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=".")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(handle)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)  # a full disk would leave one for each attempt


def keep(name: str, epoch: int, checkpoint: Checkpoint) -> None:
    keep_in(folder_of(name), epoch, checkpoint)


def keep_in(folder: Path, epoch: int, checkpoint: Checkpoint) -> Path:
    path = folder / f"{epoch:03}-{checkpoint.size:012}.checkpoint"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_whole(path, checkpoint.note.encode())
    # Each was shown to be a prefix of the next, so of the older ones a day's last says all that the others do.
    # A stamped one is thinned only as new stamps come.
    older = [one for one in kept_in(folder) if one.epoch == epoch][:-NEWEST_KEPT][-2:]
    if len(older) == 2 and older[0].written_at.date() == older[1].written_at.date() and not older[0].is_stamped:
        older[0].path.unlink()
    return path
