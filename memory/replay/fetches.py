"""Who last took a checkpoint away. It is kept in files, so that noting a fetch never waits for the database."""

import hashlib
import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from django.utils import timezone
from pydantic import AwareDatetime, BaseModel, ValidationError

from audit import checkpoint_files
from audit.epochs import Epoch
from audit.errors import Fault
from audit.models import Log
from audit.proofs.note import Checkpoint
from memory.errors import Invalid
from memory.inputs.drafts import drafting
from memory.models import Account

logger = logging.getLogger(__name__)


class Fetch(BaseModel):
    name: str  # of a follower's agent, or of a person who downloaded one
    token_id: str
    is_follower: bool
    at: AwareDatetime
    origin: str
    size: int


def note_fetch(account: Account, checkpoint: Checkpoint, name: str, *, token_id: str | None = None) -> None:
    """A follower has a `token_id`, and a person has none. It never raises, since the checkpoint matters more."""
    fetch = Fetch(
        name=name,
        token_id=token_id or "",
        is_follower=token_id is not None,
        at=timezone.now(),
        origin=checkpoint.origin,
        size=checkpoint.size,
    )
    who = hashlib.sha256(repr((name, token_id)).encode()).hexdigest()[:16]
    try:
        _folder(account).mkdir(mode=0o700, parents=True, exist_ok=True)
        with drafting(_folder(account) / f"{who}.json") as draft:
            draft.write_bytes(fetch.model_dump_json().encode())
    except (Invalid, OSError) as error:
        logger.error("A fetch of a checkpoint of %s could not be noted: %s", account.name, error)


@dataclass(frozen=True)
class Fetches:
    """The last fetch of each follower and each person, newest first."""

    followers: list[Fetch]
    downloads: list[Fetch]
    origin: str
    size: int

    @classmethod
    def of(cls, account: Account) -> "Fetches":
        found, origin, log = [], "", Log.objects.get(pk=account.log_id)
        for path in _folder(account).glob("*.json"):
            with suppress(OSError, ValidationError):
                found.append(Fetch.model_validate_json(path.read_bytes()))
        found.sort(key=lambda fetch: fetch.at, reverse=True)
        if found:
            with suppress(Fault):
                origin = Epoch.of(log).origin
        followers = [fetch for fetch in found if fetch.is_follower]
        downloads = [fetch for fetch in found if not fetch.is_follower]
        return cls(followers, downloads, origin, log.size)

    @property
    def unseen(self) -> int:
        """The entries that no follower has fetched a checkpoint of."""
        return self._after(self.followers)

    @property
    def not_downloaded(self) -> int:
        return self._after(self.downloads)

    def _after(self, fetches: list[Fetch]) -> int:
        # A checkpoint of another epoch, or of a longer log, may be of entries that have since been lost.
        sizes = [fetch.size for fetch in fetches if fetch.origin == self.origin and fetch.size <= self.size]
        return self.size - max(sizes, default=0)


def _folder(account: Account) -> Path:
    return checkpoint_files.folder_of(account.name) / "fetches"
