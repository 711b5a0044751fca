"""Backups on a timer. A list in the home names the files that were made here, and no other file is ever deleted."""

import secrets
from datetime import datetime
from pathlib import Path

from django.conf import settings
from filelock import FileLock
from pydantic import AwareDatetime, BaseModel, TypeAdapter, ValidationError

from audit import clock
from audit.models import Failure
from memory.errors import Invalid
from memory.inputs.drafts import drafting, drafts_of
from memory.installation.backup import backup


class _Made(BaseModel):
    path: Path
    at: AwareDatetime
    mark: tuple[int, int] | None = None  # it has none until the file is whole

    @property
    def is_intact(self) -> bool:
        """A file that somebody has changed or replaced is theirs."""
        return self.path.is_file() and self.mark == _mark_of(self.path)


_LIST = TypeAdapter(list[_Made])


def back_up_if_due() -> list[str]:
    """Make a backup if the last is old enough, and then delete the oldest. Return what went wrong."""
    try:
        with FileLock(settings.HOME / "scheduled_backups.lock"):
            listed = _listed()
            for unfinished in (one for one in listed if one.mark is None):
                for draft in drafts_of(unfinished.path):  # a server that was stopped left it
                    draft.unlink()
            kept = _kept(listed)
            if not (kept and 0 <= (clock.now() - kept[-1].at).total_seconds() < settings.BACKUP_SECONDS):
                kept = _with_one_more(kept)
            return _prune(kept)
    except Invalid as problem:
        return [problem.message]
    except OSError as error:
        return [f"Cannot use {error.filename or _folder()}: {error.strerror}."]


def last_made_at() -> datetime | None:
    kept = _kept(_listed())
    return kept[-1].at if kept else None


def _with_one_more(kept: list[_Made]) -> list[_Made]:
    folder, now = _folder(), clock.now()
    if settings.BACKUP_DIR is None:
        folder.mkdir(mode=0o700, exist_ok=True)
    elif not folder.is_dir():  # it is not made here, since it may be on a disk that is not mounted
        raise Invalid(f"TRADEMEMORY_BACKUP_DIR must name a folder, and {folder} is none.")
    new = _Made(path=folder / f"scheduled-{now:%Y%m%d-%H%M%S}-{secrets.token_hex(3)}.sqlite3", at=now)
    _save([*kept, new])
    backup(new.path)
    new.mark = _mark_of(new.path)
    _save([*kept, new])
    return [*kept, new]


def _prune(kept: list[_Made]) -> list[str]:
    surplus = kept[: -settings.BACKUP_KEEP]
    if surplus and (failure := Failure.objects.filter(cleared_at=None).first()):
        return [f"No old backup is deleted while {failure.log_name} stands as failed, since one of them may mend it."]
    for old in surplus:
        old.path.unlink()
    return []


def _folder() -> Path:
    return Path(settings.BACKUP_DIR or settings.HOME / "backups")


def _kept(listed: list[_Made]) -> list[_Made]:
    return [one for one in listed if one.path.parent == _folder() and one.is_intact]


def _mark_of(path: Path) -> tuple[int, int]:
    found = path.lstat()
    return found.st_size, found.st_mtime_ns


def _list_file() -> Path:
    """It is not the job's cursor, which a restore takes back and which servers with other disks share."""
    return Path(settings.HOME, "scheduled_backups.json")


def _listed() -> list[_Made]:
    """The oldest comes first. If the list is lost or damaged, the files that it named stay for good."""
    try:
        return _LIST.validate_json(_list_file().read_bytes())
    except (FileNotFoundError, ValidationError):
        return []


def _save(listed: list[_Made]) -> None:
    with drafting(_list_file()) as draft:
        draft.write_bytes(_LIST.dump_json(listed))
