import glob
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memory.errors import Invalid


@contextmanager
def drafting(target: Path) -> Iterator[Path]:
    """A file to write, which then takes the target's place whole or not at all. Only its owner can read it."""
    try:
        handle, name = tempfile.mkstemp(dir=target.parent, prefix=_prefix(target))
    except OSError as error:
        raise Invalid(f"Cannot write {target}: {error.strerror}.") from None
    os.close(handle)
    draft = Path(name)
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def drafts_of(target: Path) -> list[Path]:
    """Those that are being written, and those that a process left when it was killed."""
    return list(target.parent.glob(f"{glob.escape(_prefix(target))}*"))


def _prefix(target: Path) -> str:
    return f".{target.name[:40]}."
