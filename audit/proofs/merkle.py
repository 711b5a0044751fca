"""The Merkle tree of RFC 6962: roots, inclusion proofs and consistency proofs."""

import hashlib
from collections.abc import Callable, Iterator, Sequence

EMPTY_ROOT = hashlib.sha256().digest()

# The hash of the whole subtree at a height and a position. Leaves are at height 0.
Nodes = Callable[[int, int], bytes]


def leaf(data: bytes) -> bytes:
    return hashlib.sha256(b"\x00" + data).digest()


def parent(left: bytes, right: bytes) -> bytes:
    return hashlib.sha256(b"\x01" + left + right).digest()


def _subtrees(start: int, stop: int) -> Iterator[tuple[int, int]]:
    """The whole subtrees that a range of leaves is made of, largest first."""
    while start < stop:
        height = (stop - start).bit_length() - 1
        yield height, start >> height
        start += 1 << height


def _folded(hashes: Sequence[bytes]) -> bytes:
    top = hashes[-1] if hashes else EMPTY_ROOT
    for left in reversed(hashes[:-1]):
        top = parent(left, top)
    return top


class Frontier:
    """As much of a growing tree as it takes to append to it and to know its root."""

    def __init__(self) -> None:
        self.size, self._edge = 0, list[bytes]()

    @classmethod
    def of(cls, nodes: Nodes, size: int) -> "Frontier":
        frontier = cls()
        frontier.size, frontier._edge = size, [nodes(*place) for place in _subtrees(0, size)]
        return frontier

    def append(self, leaf_hash: bytes) -> list[bytes]:
        """Returns the subtrees that this leaf completes, by height."""
        completed = [leaf_hash]
        while self.size >> (len(completed) - 1) & 1:
            completed.append(parent(self._edge.pop(), completed[-1]))
        self._edge.append(completed[-1])
        self.size += 1
        return completed

    @property
    def root(self) -> bytes:
        return _folded(self._edge)


def root(nodes: Nodes, stop: int, start: int = 0) -> bytes:
    return _folded([nodes(*place) for place in _subtrees(start, stop)])


def _split(start: int, stop: int) -> int:
    return start + (1 << (stop - start - 1).bit_length() - 1)


def inclusion_proof(nodes: Nodes, index: int, size: int) -> list[bytes]:
    start, stop, proof = 0, size, []
    while stop - start > 1:
        middle = _split(start, stop)
        proof.append(root(nodes, stop, middle) if index < middle else root(nodes, middle, start))
        start, stop = (start, middle) if index < middle else (middle, stop)
    return proof[::-1]


def consistency_proof(nodes: Nodes, old: int, size: int) -> list[bytes]:
    """For 0 < old <= size."""
    start, stop, proof = 0, size, []
    while old < stop:
        middle = _split(start, stop)
        proof.append(root(nodes, stop, middle) if old <= middle else root(nodes, middle, start))
        start, stop = (start, middle) if old <= middle else (middle, stop)
    return ([root(nodes, stop, start)] if start else []) + proof[::-1]


def _sides(position: int, last: int, count: int) -> list[bool] | None:
    """Whether each of `count` hashes is a left sibling, or None if that is not the length of the path."""
    sides = []
    for _ in range(count):
        if not last:
            return None
        sides.append(is_left := bool(position & 1) or position == last)
        while is_left and position and not position & 1:
            position, last = position >> 1, last >> 1
        position, last = position >> 1, last >> 1
    return None if last else sides


def is_included(leaf_hash: bytes, index: int, size: int, proof: Sequence[bytes], top: bytes) -> bool:
    sides = _sides(index, size - 1, len(proof)) if 0 <= index < size and len(leaf_hash) == len(EMPTY_ROOT) else None
    if sides is None:
        return False
    for is_left, sibling in zip(sides, proof, strict=True):
        leaf_hash = parent(sibling, leaf_hash) if is_left else parent(leaf_hash, sibling)
    return leaf_hash == top


def root_up_to(leaf_hash: bytes, index: int, size: int, proof: Sequence[bytes]) -> bytes:
    """The root of the tree that ends with a leaf, from an inclusion proof of that leaf that has passed."""
    for is_left, sibling in zip(_sides(index, size - 1, len(proof)) or (), proof, strict=True):
        leaf_hash = parent(sibling, leaf_hash) if is_left else leaf_hash
    return leaf_hash


def is_consistent(old: int, old_root: bytes, size: int, top: bytes, proof: Sequence[bytes]) -> bool:
    if not 0 < old < size or not proof:
        return 0 < old == size and not proof and old_root == top
    first, *rest = proof if old & (old - 1) else [old_root, *proof]
    position, last = old - 1, size - 1
    while position & 1:
        position, last = position >> 1, last >> 1
    if (sides := _sides(position, last, len(rest))) is None:
        return False
    earlier = later = first
    for is_left, sibling in zip(sides, rest, strict=True):
        earlier = parent(sibling, earlier) if is_left else earlier
        later = parent(sibling, later) if is_left else parent(later, sibling)
    return (earlier, later) == (old_root, top)
