"""A log's Merkle tree. Its upper nodes are stored, so that a root or a proof costs O(log n) look-ups."""

from functools import lru_cache

from django.db.models import Max

from audit import ledger
from audit.errors import Fault
from audit.models import Node, StoredEntry
from audit.proofs import merkle

LOWEST = 4  # a lower node is made from its 8 leaves or fewer
TILE = 2**LOWEST


class Tree:
    def __init__(self, log_id: int) -> None:
        self.log_id = log_id
        self.node: merkle.Nodes = lru_cache(4096)(self._node)
        self._tile = lru_cache(64)(self._read_tile)

    def grow(self, size: int) -> None:
        """Store the nodes over the first `size` entries. Writers do not wait for this, and two may run at once."""
        last = Node.objects.filter(log_id=self.log_id, height=LOWEST).aggregate(last=Max("position"))["last"]
        start, stop = 0 if last is None else (last + 1) * TILE, size - size % TILE
        if start >= stop:
            return
        frontier, nodes = merkle.Frontier.of(self.node, start), []
        for stored in ledger.scan(self.log_id, start, stop):
            hashed = merkle.leaf(stored.content)
            if (stored.index, stored.leaf_hash) != (frontier.size, hashed.hex()):
                raise Fault(f"entry {frontier.size} is missing, or does not match its leaf hash")
            for height, value in list(enumerate(frontier.append(hashed)))[LOWEST:]:
                nodes.append(Node(log_id=self.log_id, height=height, position=stored.index >> height, hash=value.hex()))
            if len(nodes) >= ledger.CHUNK:
                Node.objects.bulk_create(nodes, ignore_conflicts=True)
                nodes = []
        Node.objects.bulk_create(nodes, ignore_conflicts=True)

    def root(self, size: int) -> bytes:
        return merkle.root(self.node, size)

    def inclusion_proof(self, index: int, size: int) -> list[bytes]:
        return merkle.inclusion_proof(self.node, index, size)

    def consistency_proof(self, old: int, size: int) -> list[bytes]:
        return merkle.consistency_proof(self.node, old, size)

    def _node(self, height: int, position: int) -> bytes:
        if height >= LOWEST:
            place = Node.objects.filter(log_id=self.log_id, height=height, position=position)
            for stored in place.values_list("hash", flat=True):
                try:
                    return bytes.fromhex(stored)
                except (TypeError, ValueError):
                    raise Fault(f"tree node {position} at height {height} is not a hash") from None
        if height:
            return merkle.parent(self.node(height - 1, 2 * position), self.node(height - 1, 2 * position + 1))
        if (found := self._tile(position // TILE).get(position)) is None:
            raise Fault(f"entry {position} is missing")
        return found

    def _read_tile(self, number: int) -> dict[int, bytes]:
        stored = StoredEntry.objects.filter(log_id=self.log_id, index__range=(number * TILE, (number + 1) * TILE - 1))
        return {one.index: merkle.leaf(one.content) for one in stored.only("index", "data")}
