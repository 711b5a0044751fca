"""Against the public vectors, the definition in RFC 6962, and Go's implementation."""

import base64
import hashlib
import json
import os
import struct
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest
import rfc8785
from hypothesis import example, given, settings
from hypothesis import strategies as st

from audit.proofs import merkle
from audit.proofs.entry import Entry, canonical, stamp
from audit.proofs.note import Unproven, VerifierKey
from audit.tree import Tree
from tests.support import SHARED_DATA, decision, program


def vectors(name):
    return json.loads((SHARED_DATA / "vectors" / f"{name}.json").read_text())


def hashes(case, *names):
    return [
        *(base64.b64decode(case[name] or "") for name in names),
        [base64.b64decode(one) for one in case["proof"] or []],
    ]


def plain_root(leaves):
    if len(leaves) == 1:
        return hashlib.sha256(b"\0" + leaves[0]).digest()
    k = max(2**n for n in range(20) if 2**n < len(leaves))
    return hashlib.sha256(b"\1" + plain_root(leaves[:k]) + plain_root(leaves[k:])).digest()


@pytest.mark.realdata
def test_the_merkle_vectors():
    roots, tree = vectors("rfc6962-roots"), merkle.Frontier()
    made = [tree.root]
    for data in roots["leaf_inputs_hex"]:
        tree.append(merkle.leaf(bytes.fromhex(data)))
        made.append(tree.root)
    assert [root.hex() for root in made] == next(value for name, value in roots.items() if "root" in name)
    for case in (inclusion := vectors("rfc6962-inclusion")):
        leaf, root, proof = hashes(case, "leafHash", "root")
        assert merkle.is_included(leaf, case["leafIdx"], case["treeSize"], proof, root) != case["wantErr"], case
    for case in (consistency := vectors("rfc6962-consistency")):
        old, new, proof = hashes(case, "root1", "root2")
        assert merkle.is_consistent(case["size1"], old, case["size2"], new, proof) != case["wantErr"], case
    assert len(inclusion) + len(consistency) == 196


@pytest.mark.realdata
def test_the_canonical_json_vectors():
    given = vectors("rfc8785")
    for pair in given["pairs"]:
        assert canonical(json.loads(pair["input_text"])).hex() == pair["expected_hex"]
    for sample in given["numbers"]:
        (number,) = struct.unpack(">d", bytes.fromhex(sample["ieee754_hex"].zfill(16)))
        assert canonical(number).decode() == sample["expected"]


def test_the_example_of_the_signed_note_specification():
    key = VerifierKey.parse("example.com/foo+530d903a+AekyeRrm56hApGFkyQR4ZCbV54Id2LKaANYcrnKv3U2k")
    signature = "Uw2QOkn8srV1yJGh2VYRlL1Tnagv1YEq6TfXppzi2ONncAlTgK7Ztg1ERYNZXsYjOBH3mFXmRKuwHjG1Yu72IneyaQM="
    note = f"This is an example message.\n\n— other AAAAAAAA\n— example.com/foo {signature}\n"
    assert key.opened(note) == "This is an example message.\n"
    with pytest.raises(Unproven, match="signature does not match"):
        key.opened(note.replace("an example", "another"))


def grow(agent, count):
    agent.post("/trade/record_batch", {"records": [{"op": "record_decision"} | decision()] * count})


def test_every_proof_of_a_stored_tree_holds_and_takes_few_look_ups(desk, bot, django_assert_max_num_queries):
    grow(bot, 40)
    Tree(desk.account.log_id).grow(desk.size)
    grow(bot, 260)
    tree, leaves = Tree(desk.account.log_id), [entry.data for entry in desk.entries()]
    tree.grow(len(leaves))
    roots = {size: plain_root(leaves[:size]) for size in range(1, len(leaves) + 1)}
    for size in [*range(1, 36), 256, len(leaves)]:
        assert tree.root(size) == roots[size]
        for at in range(size):
            assert merkle.is_included(merkle.leaf(leaves[at]), at, size, tree.inclusion_proof(at, size), roots[size])
            assert merkle.is_consistent(at + 1, roots[at + 1], size, roots[size], tree.consistency_proof(at + 1, size))
    with django_assert_max_num_queries(len(leaves).bit_length()):
        Tree(desk.account.log_id).inclusion_proof(77, len(leaves))


def test_go_accepts_our_checkpoints_and_proofs_and_refuses_edited_ones(bot, tmp_path):
    built, paths = tmp_path / "check", {"GO111MODULE": "off", "GOPATH": "/usr/share/gocode"}
    source = Path(__file__).with_name("sumdb") / "main.go"
    subprocess.run([program("go"), "build", "-o", built, source], env=os.environ | paths, check=True)

    def accepts(given):
        return subprocess.run([built], input=json.dumps(given), text=True, capture_output=True).returncode == 0

    grow(bot, 19)
    earlier = bot.get("/audit/proof")
    grow(bot, 50)
    for index in (0, 15, 16, 70):
        given = bot.get("/audit/proof", index=index, since=earlier["size"]) | {
            "index": index,
            "earlier": earlier["checkpoint"],
        }
        assert accepts(given)
    assert not accepts(given | {"entry": given["entry"].replace("XAU", "XAG")})
    assert not accepts(given | {"checkpoint": given["checkpoint"].replace("\n71\n", "\n72\n")})
    assert not accepts(given | {"consistency": given["consistency"][::-1]})


_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**53) + 1, 2**53 - 1) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text("a\x00\x7f\u20ac\ufb33\U0001f602", max_size=2), inner),
)


def by_the_standard(value):
    """RFC 8785 for what a fact can hold. No fact holds a float, and the public vectors cover those."""
    if isinstance(value, dict):
        names = sorted(value, key=lambda name: name.encode("utf-16-be"))
        return "{" + ",".join(f"{by_the_standard(name)}:{by_the_standard(value[name])}" for name in names) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(by_the_standard, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(_VALUES)
@pytest.mark.slow
def test_canonical_bytes_are_those_of_a_plain_reference(value):
    assert canonical(value) == by_the_standard(value).encode()


NOON, NOON_SPELT = datetime(2026, 3, 18, 12, tzinfo=UTC), "2026-03-18T12:00:00.000000Z"
_INDEXES = st.integers(0, 2**53 - 1)
EVERY_CHARACTER = "".join(map(chr, [*range(0xD800), *range(0xE000, 0x11000), 0x10FFFF]))


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(
    st.fixed_dictionaries(
        {
            **dict.fromkeys(["account", "kind"], st.text()),
            **dict.fromkeys(["index", "transaction", "version"], _INDEXES),
            "actor": st.dictionaries(st.sampled_from(["name", "kind", "via", "token"]), st.text()),
        }
    ),
    st.dictionaries(st.text(max_size=2), st.text() | st.floats(allow_nan=False, allow_infinity=False), max_size=4),
)
@example(
    {"account": "a", "kind": "k", "index": 0, "transaction": 0, "version": 1, "actor": {"name": EVERY_CHARACTER}},
    {"（A）": 1e21, "🚀": 1.0},
)
def test_an_entrys_bytes_are_those_that_the_library_gives_for_the_whole(envelope, body):
    entry = Entry(**envelope, occurred_at=NOON, recorded_at=NOON, body=body)
    times = {"occurred_at": NOON_SPELT, "recorded_at": NOON_SPELT}
    assert entry.data == rfc8785.dumps(envelope | times | {"body": body})


def test_names_that_users_choose_are_ordered_by_utf_16():
    """Limits are keyed by strategy. The rocket starts with the unit D83D, which comes before the bracket's FF08."""
    assert canonical({"（A）": 1, "🚀": 2}) == '{"🚀":2,"（A）":1}'.encode()


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.datetimes(datetime(2, 1, 1), datetime(9998, 1, 1), timezones=st.timezones()))  # noqa: DTZ001
@example(NOON)
def test_a_time_is_spelt_as_the_standard_library_spells_it_in_utc(moment):
    assert stamp(moment) == moment.astimezone(UTC).replace(tzinfo=None).isoformat("T", "microseconds") + "Z"
