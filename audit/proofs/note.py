"""Signed notes and checkpoints, as c2sp.org/signed-note and c2sp.org/tlog-checkpoint v1.0.0 define them."""

import base64
import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

_ED25519 = b"\x01"
_SIGNATURE = re.compile(r"— ([^\s+]+) (\S+)")
_CHECKPOINT = re.compile(r"([^\n]+)\n(0|[1-9][0-9]{0,17})\n([^\n]{44})\n(?:[^\n]+\n)*")
_SHELL_DAMAGE = {
    r"\x00\n|\n\x00": "it is in UTF-16",
    r"\A\ufeff": "it starts with a byte order mark",
    r"\r\n": "its lines end in CRLF",
    r"\n\n[^—\s]{1,12} \S+ \S+\n\Z": "the dash before its signature is mangled",
}


class Unproven(ValueError):
    """Something does not prove what it claims. Its text says why."""


def encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()


def decoded(text: str) -> bytes:
    """Only the one spelling, so that no byte of a proof can change unnoticed."""
    with suppress(ValueError):
        if encoded(data := base64.b64decode(text)) == text:
            return data
    raise Unproven(f"{text[:60]!r} is not base64")


@dataclass(frozen=True)
class VerifierKey:
    name: str
    public: bytes

    @classmethod
    def parse(cls, text: str) -> Self:
        with suppress(ValueError):
            name, _, material = text.strip().split("+", 2)
            if len((key := cls(name, decoded(material)[1:])).public) == 32 and str(key) == text.strip():
                return key
        raise Unproven("the key is not a verifier key, which looks like name+1a2b3c4d+AbC…")

    def __str__(self) -> str:
        return f"{self.name}+{self.id.hex()}+{encoded(_ED25519 + self.public)}"

    @property
    def id(self) -> bytes:
        return hashlib.sha256(f"{self.name}\n".encode() + _ED25519 + self.public).digest()[:4]

    def opened(self, note: str) -> str:
        """The text of a note that this key has signed. Other keys' signatures are passed over."""
        text, signatures = split(note)
        own = [signature[4:] for name, signature in signatures if (name, signature[:4]) == (self.name, self.id)]
        if not own:
            raise Unproven("it is not signed by this key")
        try:
            for signature in own:
                Ed25519PublicKey.from_public_bytes(self.public).verify(signature, text.encode())
        except InvalidSignature:
            raise Unproven("its signature does not match its text") from None
        return text


@dataclass(frozen=True)
class SigningKey:
    seed: bytes

    @property
    def public(self) -> bytes:
        return Ed25519PrivateKey.from_private_bytes(self.seed).public_key().public_bytes_raw()

    def signed(self, name: str, text: str) -> str:
        signature = Ed25519PrivateKey.from_private_bytes(self.seed).sign(text.encode())
        return f"{text}\n— {name} {encoded(VerifierKey(name, self.public).id + signature)}\n"


def split(note: str) -> tuple[str, list[tuple[str, bytes]]]:
    for sign, cause in _SHELL_DAMAGE.items():
        if re.search(sign, note):
            raise Unproven(f"it is not a signed note: {cause}, as PowerShell's > leaves a file")
    text, gap, rest = note.rpartition("\n\n")
    lines = [_SIGNATURE.fullmatch(line) for line in rest.removesuffix("\n").split("\n")]
    if not (gap and rest.endswith("\n") and all(lines)) or re.search(r"[\x00-\x09\x0b-\x1f]", note):
        raise Unproven("it is not a signed note")
    return f"{text}\n", [(line[1], decoded(line[2])) for line in lines if line]


@dataclass(frozen=True)
class Checkpoint:
    origin: str
    size: int
    root: bytes
    note: str = ""  # as signed

    @classmethod
    def read(cls, note: str) -> Self:
        """It checks no signature."""
        if not (found := _CHECKPOINT.fullmatch(split(note)[0])):
            raise Unproven("it is not a checkpoint")
        return cls(found[1], int(found[2]), decoded(found[3]), note)

    @classmethod
    def opened(cls, note: str, public: bytes) -> Self:
        """One key signs every log of an installation, each under its own origin as the key's name."""
        checkpoint = cls.read(note)
        VerifierKey(checkpoint.origin, public).opened(note)
        return checkpoint

    def signed(self, key: SigningKey) -> Self:
        return self.read(key.signed(self.origin, f"{self.origin}\n{self.size}\n{encoded(self.root)}\n"))
