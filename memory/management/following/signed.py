"""Checking a server's answer: who signed its checkpoint, and what its proofs show."""

from contextlib import suppress
from dataclasses import dataclass

from audit import epochs
from audit.proofs import merkle
from audit.proofs.entry import Entry
from audit.proofs.note import Checkpoint, Unproven, VerifierKey, decoded
from memory.management.following.server import Answer, shown


@dataclass(frozen=True)
class Signed:
    """A checkpoint whose signature was checked against `public`."""

    checkpoint: Checkpoint
    public: bytes
    account: str
    epoch: int

    @property
    def size(self) -> int:
        return self.checkpoint.size

    @property
    def key(self) -> VerifierKey:
        return VerifierKey(self.checkpoint.origin, self.public)

    def extends(self, old: "Signed", answer: Answer) -> bool:
        if self.size <= old.size:
            return (self.size, self.checkpoint.root) == (old.size, old.checkpoint.root)
        with suppress(Unproven):
            proof = [decoded(one) for one in answer.consistency or ()]
            return merkle.is_consistent(old.size, old.checkpoint.root, self.size, self.checkpoint.root, proof)
        return False

    def inclusion(self, index: int, answer: Answer) -> tuple[bytes, list[bytes]]:
        """The leaf hash and the path of the answer's entry, if they put it at `index` in this checkpoint."""
        leaf, path = merkle.leaf((answer.entry or "").encode()), [decoded(one) for one in answer.inclusion or ()]
        if not merkle.is_included(leaf, index, self.size, path, self.checkpoint.root):
            raise Unproven(f"entry {index} is not in it")
        return leaf, path

    def epoch_fact(self, index: int, answer: Answer) -> dict[str, object]:
        """The body of the entry that began this checkpoint's epoch."""
        self.inclusion(index, answer)
        with suppress(ValueError):
            entry = Entry.from_bytes((answer.entry or "").encode())
            if entry.kind == epochs.KIND and isinstance(entry.body, dict) and entry.body.get("epoch") == self.epoch:
                return entry.body
        raise Unproven(f"entry {index} does not start its epoch")


def opened(answer: Answer, trusted: VerifierKey, account: str) -> Signed:
    """The answer's checkpoint, signed by the trusted key or else by another that the server names as its own."""
    public = trusted.public
    with suppress(Unproven):
        named = VerifierKey.parse(answer.key)
        # An origin holds a digest of its key, so a new key under the trusted one's origin is a forgery.
        if named.name == Checkpoint.read(answer.checkpoint).origin and _signer(named) != _signer(trusted):
            public = named.public
    checkpoint = Checkpoint.opened(answer.checkpoint, public)
    name, epoch = epochs.log_of(checkpoint.origin) or ("", 0)
    if name != account:
        raise Unproven(f"it is of {shown(checkpoint.origin)}, so the token may be another account's")
    return Signed(checkpoint, public, name, epoch)


def _signer(key: VerifierKey) -> list[str]:
    return key.name.split("/")[:2]
