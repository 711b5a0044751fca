"""Signing a log's checkpoint, and holding a log against the checkpoints that were signed before."""

from contextlib import suppress
from dataclasses import dataclass

from django.conf import settings
from filelock import BaseFileLock, FileLock

from audit import checkpoint_files, ledger
from audit.checkpoint_files import Kept
from audit.epochs import Epoch, signing_key
from audit.errors import Fault
from audit.failures import mark_failed
from audit.models import Log, Node
from audit.proofs import merkle
from audit.proofs.note import Checkpoint
from audit.tree import LOWEST, Tree


@dataclass(frozen=True)
class Witness:
    """A checkpoint, and what to call it."""

    name: str
    checkpoint: Checkpoint

    def check_size(self, size: int) -> None:
        if size < self.checkpoint.size:
            raise Fault(f"{size} of {self.checkpoint.size} entries are present, by {self.name}")

    def contradicted(self, agreed: int = 0) -> Fault:
        return Fault(f"an entry from {agreed} to {self.checkpoint.size - 1} is not the one that {self.name} signs")


def witness(kept: Kept, epoch: Epoch) -> Witness:
    """An earlier epoch may have had another key, so only this one's signatures are checked."""
    return Witness(str(kept), kept.read(signing_key().public if kept.epoch >= epoch.number else None))


def witnesses(log: Log, kept: list[Kept]) -> list[Witness]:
    """List `kept` before reading `log`, or one that is signed in between would seem to be ahead of it."""
    epoch, found = Epoch.of(log), []
    for one in filter(epoch.is_bound_by, kept):
        if one.epoch > epoch.number:
            raise Fault(f"the log is in epoch {epoch.number}, and {one} is of a later one")
        with suppress(FileNotFoundError):  # it was thinned out just now
            found.append(witness(one, epoch))
    return found


class TreeCheck:
    """Takes each leaf in turn, and compares the tree with its stored nodes and with checkpoints."""

    def __init__(self, log: Log, held: list[Witness], start: int = 0) -> None:
        """The stored nodes stand for the entries before `start`."""
        self.log, self.frontier, self._agreed = log, merkle.Frontier.of(Tree(log.pk).node, start), start
        self._waiting = sorted((one for one in held if one.checkpoint.size), key=lambda one: -one.checkpoint.size)
        self._nodes: dict[tuple[int, int], str] = {}
        self._faults: list[Fault] = []
        self._node_fault = ""

    def add(self, leaf_hash: bytes) -> None:
        index = self.frontier.size
        for height, value in list(enumerate(self.frontier.append(leaf_hash)))[LOWEST:]:
            self._nodes[height, index >> height] = value.hex()
        while self._waiting and self._waiting[-1].checkpoint.size == self.frontier.size:
            if (one := self._waiting.pop()).checkpoint.root != self.frontier.root:
                self._faults.append(one.contradicted(self._agreed))
            elif not self._faults:
                self._agreed = self.frontier.size
        if len(self._nodes) >= ledger.CHUNK:
            self._compare_nodes()

    def finish(self) -> None:
        """Raises the first Fault."""
        for fault in self._faults:
            raise fault
        for one in self._waiting:
            one.check_size(self.frontier.size)
        self._compare_nodes()
        if self._node_fault:
            raise Fault(self._node_fault)

    def _compare_nodes(self) -> None:
        for height in {height for height, _ in self._nodes}:
            positions = [position for one, position in self._nodes if one == height]
            span = (min(positions), max(positions))
            for node in Node.objects.filter(log=self.log, height=height, position__range=span).order_by("position"):
                if node.hash != self._nodes.get((height, node.position)) and not self._node_fault:
                    first = node.position << height
                    self._node_fault = f"entries {first} to {first + 2**height - 1} do not give the stored {node}"
        self._nodes.clear()


def signing() -> BaseFileLock:
    """One signer at a time, so that each sees the last checkpoint."""
    return FileLock(settings.HOME / "checkpoints.lock")


def sign(log_id: int, *, thorough: bool = False) -> Checkpoint:
    """The checkpoint of all that is committed. A log that contradicts the last one is marked, and raises Fault.

    The stored nodes stand for the older entries, unless `thorough` has them all hashed again.
    """
    try:
        if thorough:
            rehash(log_id)
        return _sign(log_id)
    except Fault as fault:
        mark_failed(Log.objects.get(pk=log_id).name, fault, "the signing of a checkpoint")
        raise


def _sign(log_id: int) -> Checkpoint:
    with signing():
        log, tree = Log.objects.get(pk=log_id), Tree(log_id)
        epoch = Epoch.of(log)
        held = witnesses(log, list(filter(epoch.is_bound_by, checkpoint_files.kept(log.name)))[-1:])
        for last in held:
            last.check_size(log.size)
        tree.grow(log.size)
        root = tree.root(log.size)
        for last in held:
            old = last.checkpoint
            if not merkle.is_consistent(old.size, old.root, log.size, root, tree.consistency_proof(old.size, log.size)):
                raise last.contradicted()
            if (old.origin, old.size) == (epoch.origin, log.size):
                return old
        checkpoint = Checkpoint(epoch.origin, log.size, root).signed(signing_key())
        checkpoint_files.keep(log.name, epoch.number, checkpoint)
        return checkpoint


def rehash(log_id: int) -> None:
    kept = checkpoint_files.kept(Log.objects.get(pk=log_id).name)
    log = Log.objects.get(pk=log_id)
    check = TreeCheck(log, witnesses(log, kept))
    for stored in ledger.scan(log_id, 0, log.size):
        if stored.index != check.frontier.size:
            raise Fault(f"entry {check.frontier.size} is missing")
        if (hashed := merkle.leaf(stored.content)).hex() != stored.leaf_hash:
            raise Fault(f"{stored}: its bytes do not match its leaf hash")
        check.add(hashed)
    check.finish()


def contradicted(log: Log) -> list[Kept]:
    """The kept checkpoints that do not describe this log's entries, in any epoch."""
    waiting, wrong, frontier = sorted(checkpoint_files.kept(log.name), key=lambda one: -one.size), [], merkle.Frontier()
    for stored in ledger.scan(log.pk, 0, log.size):
        frontier.append(merkle.leaf(stored.content))
        while waiting and waiting[-1].size <= frontier.size:
            one = waiting.pop()
            with suppress(Fault):
                if one.read().root == frontier.root:
                    continue
            wrong.append(one)
    return sorted(wrong + waiting)
