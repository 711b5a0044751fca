"""Where uploaded files wait between their preview and its confirmation."""

import json
import secrets
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from django.core import signing
from django.core.files.uploadedfile import UploadedFile
from filelock import BaseFileLock, FileLock

from memory.admin.passing_files import swept_folder
from memory.importers.given_files import safe_name
from memory.models import Person

KEPT_SECONDS = 3600


def _uploads() -> Path:
    return swept_folder("uploads", KEPT_SECONDS)


def _signer(person: Person) -> signing.Signer:
    return signing.Signer(salt=f"upload:{person.pk}")


@dataclass(frozen=True)
class Upload:
    folder: Path
    names: list[str]

    @classmethod
    def keep(cls, files: Sequence[UploadedFile[Any]]) -> Self:
        (folder := _uploads() / secrets.token_hex(16)).mkdir()
        for at, file in enumerate(files):
            with (folder / str(at)).open("wb") as copy:
                shutil.copyfileobj(file, copy)
        return cls(folder, [safe_name(file.name or "") for file in files])

    @classmethod
    def claim(cls, ticket: str, person: Person) -> Self | None:
        try:
            name, names = _signer(person).unsign_object(ticket)
        except signing.BadSignature:
            return None
        folder = _uploads() / name
        return cls(folder, names) if folder.is_dir() else None

    def ticket_for(self, person: Person) -> str:
        return _signer(person).sign_object([self.folder.name, self.names])

    def lock(self) -> BaseFileLock:
        """The second request of a double click waits here, and then finds the first one's outcome."""
        self.folder.touch()
        return FileLock(self.folder / "lock")

    def files(self) -> list[tuple[str, bytes]]:
        return [(name, (self.folder / str(at)).read_bytes()) for at, name in enumerate(self.names)]

    def note(self, name: str, texts: Sequence[str]) -> None:
        (self.folder / f"{name}.json").write_text(json.dumps(texts))

    def noted(self, name: str) -> list[str]:
        path = self.folder / f"{name}.json"
        return json.loads(path.read_text()) if path.exists() else []

    def discard_files(self) -> None:
        for at in range(len(self.names)):
            (self.folder / str(at)).unlink()
