"""The folder that holds an installation's database, secret and backups."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_path


def open_home() -> tuple[Path, str]:
    """The home and its secret key. Both are made on first use, for this user's eyes only."""
    named = os.environ.get("TRADEMEMORY_HOME")
    home = Path(named).expanduser().resolve() if named else user_data_path("tradememory", appauthor=False)
    secret = home / "secret_key"
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not secret.exists():
            _create_secret(secret)
        key = secret.read_text().strip()
    except OSError as error:
        raise ImproperlyConfigured(f"Cannot use {home} as TRADEMEMORY_HOME: {error.strerror}.") from None
    if not key:
        raise ImproperlyConfigured(f"{secret} is empty. Delete it to get a new one; that signs everybody out.")
    return home, key


def _create_secret(path: Path) -> None:
    handle, draft = tempfile.mkstemp(dir=path.parent)
    try:
        with os.fdopen(handle, "w") as file:
            file.write(secrets.token_urlsafe(64))
            file.flush()
            os.fsync(handle)
        # A link appears whole or not at all, and of two first runs only one makes it.
        with suppress(FileExistsError):
            os.link(draft, path)
    finally:
        Path(draft).unlink()
