"""RFC 3161 stamps on checkpoints: reading one, and checking those of a pack. docs/timestamps.md has the format."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from types import ModuleType
from typing import Self

from cryptography import x509

from audit.proofs import merkle
from audit.proofs.note import Checkpoint, Unproven, decoded
from audit.proofs.pack import Lines, spelt

LINE = "Stamp"


class NoLibrary(Exception):
    """This says nothing of any stamp, so it is no kind of Unproven."""


def library() -> ModuleType:
    """It is compiled, and loaded only where stamps are in use."""
    try:
        import rfc3161_client
    except ImportError:
        raise NoLibrary("timestamps need a package that is not installed: pip install rfc3161-client") from None
    return rfc3161_client


@dataclass(frozen=True)
class Stamp:
    """An authority's reply about the bytes of a signed checkpoint. Until `verify` passes, its time is a claim."""

    checkpoint: Checkpoint
    reply: bytes
    time: datetime
    nonce: int | None

    @classmethod
    def read(cls, checkpoint: Checkpoint, reply: bytes) -> Self:
        """It checks the status and the imprint, and no signature."""
        try:
            response = library().decode_timestamp_response(reply)
            status, reasons = response.status, " ".join(response.status_string)
            info = response.tst_info if status == 0 else None
            has_signer = info is not None and bool(response.signed_data.certificates)
        except ValueError:
            raise Unproven("it is not an RFC 3161 reply in strict DER") from None
        if info is None:
            raise Unproven(f"it grants no stamp (status {status}, {reasons[:200]!r})")
        if info.message_imprint.message != hashlib.sha256(checkpoint.note.encode()).digest():
            raise Unproven("it stamps something other than this checkpoint")
        if not has_signer:
            raise Unproven("it lacks the authority's certificate")
        return cls(checkpoint, reply, info.gen_time, info.nonce)

    def verify(self, roots: Sequence[x509.Certificate]) -> None:
        client = library()
        verifier = client.VerifierBuilder(roots=list(roots)).build()
        try:
            verifier.verify_message(client.decode_timestamp_response(self.reply), self.checkpoint.note.encode())
        except (client.VerificationError, ValueError):
            raise Unproven("it is not signed by a timestamping authority under the root that you named") from None

    def line(self, proof: Sequence[bytes]) -> tuple[str, str]:
        """For a pack's summary, with the proof that the pack's log extends the stamped one."""
        return LINE, spelt(self.checkpoint.size, [self.checkpoint.note.encode(), self.reply, *proof])


def verified_stamps(summary: Lines, whole: Checkpoint, roots: Sequence[x509.Certificate]) -> list[Stamp]:
    """Return every stamp of a pack that has been opened, by size. Raises Unproven if one fails, or if there is none."""
    lines = [value for name, value in summary if name == LINE]
    if not lines:
        raise Unproven("you named a timestamping root, and it holds no stamp")
    stamps = [_verified(line, whole, roots) for line in lines]
    return sorted(stamps, key=lambda stamp: (stamp.checkpoint.size, stamp.time))


def _verified(line: str, whole: Checkpoint, roots: Sequence[x509.Certificate]) -> Stamp:
    size, *parts = line.split(" ")
    try:
        if len(parts) < 2:
            raise Unproven("its line is cut short")
        note, reply, *proof = map(decoded, parts)
        stamped = Checkpoint.read(note.decode(errors="replace"))
        is_prefix = merkle.is_consistent(stamped.size, stamped.root, whole.size, whole.root, proof)
        if size != str(stamped.size) or not is_prefix:
            raise Unproven("the pack's log does not extend the checkpoint that was stamped")
        stamp = Stamp.read(stamped, reply)
        stamp.verify(roots)
    except Unproven as error:
        raise Unproven(f"its stamp at size {size[:20]} fails: {error}") from None
    return stamp
