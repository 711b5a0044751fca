"""A ledger entry, its canonical bytes (RFC 8785) and their leaf hash (RFC 6962)."""

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Self

import orjson
import rfc8785

# Plain JSON has ASCII names and no fractions. For that, these options give the bytes of RFC 8785.
_PLAIN = orjson.OPT_SORT_KEYS | orjson.OPT_STRICT_INTEGER

# An envelope is always plain. Whoever defines a kind lists it here, with its version, if its body is too.
plain_kinds: set[tuple[str, int]] = set()


def canonical(value: Any) -> bytes:
    """Faster encoders sort names by code point, which differs from RFC 8785 for some that users choose."""
    return rfc8785.dumps(value)


def leaf_hash(data: bytes) -> str:
    return hashlib.sha256(b"\x00" + data).hexdigest()


def stamp(moment: datetime) -> str:
    """The ledger's one spelling of a time."""
    seconds = utc_text(moment)
    return f"{seconds}Z" if "." in seconds else f"{seconds}.000000Z"


def utc_text(moment: datetime) -> str:
    """Spell a time in UTC as `isoformat` would with no zone, which takes four times as long."""
    return orjson.dumps(moment.astimezone(UTC))[1:-7].decode()


@dataclass(frozen=True)
class Receipt:
    index: int
    leaf_hash: str


@dataclass
class Entry:
    """Treat it as frozen. It is not declared so, since a replay would then take four times as long to make each."""

    account: str
    index: int
    transaction: int  # the index of the first entry that was committed with this one
    kind: str
    version: int
    actor: dict[str, str]
    occurred_at: datetime
    recorded_at: datetime
    body: dict[str, Any]

    @cached_property
    def data(self) -> bytes:
        return self.encoded()

    def encoded(self) -> bytes:
        is_plain = (self.kind, self.version) in plain_kinds
        envelope = {
            "account": self.account,
            "index": self.index,
            "transaction": self.transaction,
            "kind": self.kind,
            "version": self.version,
            "actor": self.actor,
            "occurred_at": stamp(self.occurred_at),
            "recorded_at": stamp(self.recorded_at),
            "body": self.body if is_plain else orjson.Fragment(canonical(self.body)),
        }
        return orjson.dumps(envelope, option=_PLAIN)

    def check_envelope(self) -> None:
        """Raise ValueError unless the fields around the body have their types. Stored bytes may hold anything."""
        if not (type(self.index) is type(self.transaction) is type(self.version) is int):
            raise ValueError("its index, transaction and version must be whole numbers")
        if type(self.actor) is not dict or not "".join(self.actor).isascii():
            raise ValueError("its actor must be an object with ASCII names")
        if set(map(type, (self.account, self.kind, *self.actor.values()))) != {str}:
            raise ValueError("its account, kind and actor must be text")

    @cached_property
    def receipt(self) -> Receipt:
        return Receipt(self.index, leaf_hash(self.data))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Raises ValueError for anything that is not an entry."""
        try:
            fields = orjson.loads(data)
            for name in ("occurred_at", "recorded_at"):
                fields[name] = datetime.fromisoformat(fields[name])
            entry = cls(**fields)
        except (KeyError, TypeError) as error:
            raise ValueError(f"not a ledger entry: {error}") from error
        # A receipt speaks of the stored bytes, never of bytes made again from their meaning.
        entry.__dict__["data"] = data
        return entry
