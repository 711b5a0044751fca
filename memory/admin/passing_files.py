"""Folders of the home whose contents matter only for a while."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

from django.conf import settings


def swept_folder(name: str, kept_seconds: float) -> Path:
    """Return the folder, once all that is older than `kept_seconds` has been removed from it."""
    folder = Path(settings.HOME, name)
    folder.mkdir(mode=0o700, exist_ok=True)
    for old in folder.iterdir():
        with suppress(OSError):  # another request cleared it first
            if old.stat().st_mtime >= time.time() - kept_seconds:
                continue
            if old.is_dir():
                shutil.rmtree(old, ignore_errors=True)
            else:
                old.unlink()
    return folder
