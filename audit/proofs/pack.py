"""Evidence packs: a signed summary, a checkpoint, and entries with their proofs. docs/evidence.md has the format."""

import hashlib
import re
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import IO

from audit.proofs import merkle
from audit.proofs.entry import Entry
from audit.proofs.note import Checkpoint, SigningKey, Unproven, VerifierKey, decoded, encoded

TITLE = "Trading Memory evidence pack, version 1"
COMPLETE = "complete. It holds every entry up to its checkpoint."
FILTERED = "filtered. It proves that its entries are in the log. It cannot prove completeness: others may exist."

_MOST_LINE = 2**27
_MOST_NOTE_LINES = 10_000

Lines = list[tuple[str, str]]


class PackWriter:
    """Writes the entries, whose digest the head then signs."""

    def __init__(self, body: IO[bytes], checkpoint: Checkpoint, *, complete: bool) -> None:
        self.body, self.checkpoint, self.complete = body, checkpoint, complete
        self.count, self._digest = 0, hashlib.sha256()
        self.indexes = array("q")  # of a filtered pack's entries

    def add(self, data: bytes, proof: Sequence[bytes] = ()) -> None:
        lines = data + b"\n" + (b"" if self.complete else f"{spelt('proof', proof)}\n".encode())
        self.body.write(lines)
        self._digest.update(lines)
        self.count += 1
        if not self.complete:
            self.indexes.append(Entry.from_bytes(data).index)

    def head(self, key: SigningKey, summary: Lines) -> bytes:
        own = [
            ("Coverage", COMPLETE if self.complete else FILTERED),
            ("Entries", f"{self.count} of {self.checkpoint.size}"),
            ("Root", encoded(self.checkpoint.root)),
            ("Digest", encoded(self._digest.digest())),
        ]
        text = "".join([f"{TITLE}\n", *(f"{name}: {value}\n" for name, value in (*summary, *own))])
        return f"{key.signed(self.checkpoint.origin, text)}\n{self.checkpoint.note}\n".encode()


def spelt(first: object, proof: Sequence[bytes]) -> str:
    return " ".join([str(first), *map(encoded, proof)])


class Pack:
    """Opening one checks all of it against the key, and against a checkpoint that was kept earlier, if given."""

    def __init__(self, file: IO[bytes], key: VerifierKey, earlier: Checkpoint | None = None) -> None:
        self._file, self._indexes, self._offsets = file, array("q"), array("q")
        if file.readline(200) != f"{TITLE}\n".encode():
            raise Unproven("it is not an evidence pack of version 1")
        summary, checkpoint = f"{TITLE}\n{self._note()}", self._note()
        self.checkpoint = Checkpoint.opened(checkpoint, key.public)
        text = VerifierKey(self.checkpoint.origin, key.public).opened(summary)
        self.summary: Lines = re.findall(r"^([^:\n]+): ([^\n]*)$", text, re.MULTILINE)
        self.complete = self.values("Coverage") == [COMPLETE]
        if self.values("Root") != [encoded(self.checkpoint.root)]:
            raise Unproven("its summary belongs to another checkpoint")
        self._check_entries(earlier)

    def values(self, name: str) -> list[str]:
        return [value for one, value in self.summary if one == name]

    def __len__(self) -> int:
        return len(self._indexes)

    def __iter__(self) -> Iterator[Entry]:
        return map(self._entry_at, self._offsets)

    def read(self, indexes: Sequence[int]) -> list[Entry]:
        places = [(bisect_left(self._indexes, index), index) for index in indexes]
        return [self._entry_at(self._offsets[at]) for at, index in places if index in self._indexes[at : at + 1]]

    def _entry_at(self, offset: int) -> Entry:
        self._file.seek(offset)
        return Entry.from_bytes(self._file.readline()[:-1])

    def _note(self) -> str:
        """A text, an empty line and its signatures. Another empty line follows it."""
        lines: list[bytes] = []
        while lines.count(b"\n") < 2:
            if len(lines) > _MOST_NOTE_LINES or not (line := self._file.readline(2**16)):
                raise Unproven("its head is cut short")
            lines.append(line)
        try:
            return b"".join(lines[:-1]).decode()
        except UnicodeDecodeError:
            raise Unproven("its head is not UTF-8") from None

    def _check_entries(self, earlier: Checkpoint | None) -> None:
        checkpoint, digest, tree, earlier_root = self.checkpoint, hashlib.sha256(), merkle.Frontier(), None
        while line := self._file.readline(_MOST_LINE):
            self._offsets.append(self._file.tell() - len(line))
            self._indexes.append(index := self._index_of(line))
            digest.update(line)
            if self.complete:
                tree.append(merkle.leaf(line[:-1]))
                earlier_root = tree.root if earlier and tree.size == earlier.size else earlier_root
                continue
            digest.update(proof := self._file.readline(2**13))
            hashes = [decoded(one.decode("latin-1")) for one in proof.split()[1:]]
            if not merkle.is_included(merkle.leaf(line[:-1]), index, checkpoint.size, hashes, checkpoint.root):
                raise Unproven(f"entry {index} is not the one in the signed log")
        if self.values("Entries") != [f"{len(self)} of {checkpoint.size}"]:
            raise Unproven(f"it holds {len(self):,} entries, and its summary says {' '.join(self.values('Entries'))}")
        if self.complete and (tree.size, tree.root) != (checkpoint.size, checkpoint.root):
            raise Unproven("its entries are not those that its checkpoint signs")
        if self.values("Digest") != [encoded(digest.digest())]:
            raise Unproven("its entries are not those that its summary signs")
        if earlier and earlier.root != earlier_root:
            self._check_extends(earlier)

    def _index_of(self, line: bytes) -> int:
        previous = self._indexes[-1] if self._indexes else -1
        try:
            index = Entry.from_bytes(line[:-1]).index
        except (ValueError, RecursionError):
            raise Unproven(f"the entry after {previous} cannot be read") from None
        if type(index) is not int or not previous < index < self.checkpoint.size:
            raise Unproven(f"the entry after {previous} is out of order")
        if self.complete and index != previous + 1:
            raise Unproven(f"entry {previous + 1} is missing")
        return index

    def _check_extends(self, earlier: Checkpoint) -> None:
        proofs = {size: rest for size, *rest in map(str.split, self.values("Consistency"))}
        if not (self.complete or str(earlier.size) in proofs or earlier.size >= self.checkpoint.size):
            raise Unproven("it has no proof from your checkpoint. Ask for a pack that was exported with it")
        proof = [decoded(one) for one in proofs.get(str(earlier.size), ())]
        if not merkle.is_consistent(earlier.size, earlier.root, self.checkpoint.size, self.checkpoint.root, proof):
            raise Unproven(f"its log does not extend your checkpoint of {earlier.size:,} entries")
