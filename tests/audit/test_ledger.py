import hashlib
import json
from datetime import timedelta

import pytest
from django.db import DatabaseError, connection, transaction

from audit import clock, ledger, triggers
from audit.models import Log, StoredEntry
from audit.proofs.entry import canonical, leaf_hash
from tests.support import SHARED_DATA


@pytest.fixture
def log(db):
    return Log.objects.create(name="alpha")


def append(log, *bodies):
    with ledger.appending(log.pk) as appender:
        return [
            appender.append(kind="thing", version=1, actor={"name": "é"}, occurred_at=appender.now, body=body)
            for body in bodies
        ]


def test_an_entry_is_stored_as_canonical_bytes_under_their_leaf_hash(noon, log):
    [entry] = append(log, {"b": "1.5", "a": [True]})
    expected = (
        '{"account":"alpha","actor":{"name":"é"},"body":{"a":[true],"b":"1.5"},"index":0,"kind":"thing",'
        '"occurred_at":"2026-03-18T12:00:00.000000Z","recorded_at":"2026-03-18T12:00:00.000000Z",'
        '"transaction":0,"version":1}'
    ).encode()
    stored = StoredEntry.objects.get()
    assert bytes(stored.data) == expected
    assert stored.leaf_hash == entry.receipt.leaf_hash == hashlib.sha256(b"\0" + expected).hexdigest()


@pytest.mark.realdata
def test_the_public_vectors_of_both_standards():
    for pair in json.loads((SHARED_DATA / "vectors/rfc8785.json").read_text())["pairs"]:
        assert canonical(json.loads(pair["input_text"])).hex() == pair["expected_hex"]
    tree = json.loads((SHARED_DATA / "vectors/rfc6962-roots.json").read_text())
    assert [leaf_hash(bytes.fromhex(leaf)) for leaf in tree["leaf_inputs_hex"]] == tree["leaf_hashes_hex"]


def test_indexes_are_gapless_in_each_log_and_name_their_transaction(log):
    other = Log.objects.create(name="beta")
    entries = append(log, {}, {}) + append(other, {}) + append(log, {})
    assert [(entry.index, entry.transaction) for entry in entries] == [(0, 0), (1, 0), (0, 0), (2, 2)]


def test_a_failed_transaction_leaves_no_entry_and_no_gap(log):
    with pytest.raises(ValueError, match="nan"):
        append(log, *[{}] * (ledger.CHUNK + 1), {"bad": float("nan")})
    assert [entry.index for entry in append(log, {})] == [0]


def test_recorded_times_do_not_follow_a_clock_that_steps_back(noon, log):
    append(log, {})
    with clock.stopped_at(noon - timedelta(hours=1)):
        assert append(log, {})[0].recorded_at == noon


def test_a_time_resolves_to_the_end_of_a_transaction(noon, log):
    append(log, {}, {}, {})
    with clock.stopped_at(noon + timedelta(minutes=5)):
        append(log, {})
    assert [ledger.index_at(log.pk, noon + timedelta(minutes=n)) for n in (-1, 0, 4, 5)] == [-1, 2, 2, 3]


COPY = "INTO audit_entry SELECT {id}, {index}, kind, recorded_at, data, leaf_hash, log_id FROM audit_entry LIMIT 1"


def refused(statement):
    with pytest.raises(DatabaseError, match="append-only"), transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(statement)
    return StoredEntry.objects.count() == 2


@pytest.mark.parametrize(
    "statement",
    ["UPDATE audit_entry SET kind = 'x'", "DELETE FROM audit_entry", "INSERT " + COPY.format(id="id + 99", index=5)],
)
def test_the_database_refuses_to_change_history(log, statement):
    append(log, {}, {})
    assert refused(statement)


def test_the_database_refuses_its_own_ways_round_the_triggers(log):
    append(log, {}, {})
    if connection.vendor == "sqlite":
        assert refused("INSERT OR REPLACE " + COPY.format(id="id + 99", index=0))
        assert refused("INSERT OR REPLACE " + COPY.format(id="id", index=2))
    else:
        connection.check_constraints()
        assert refused("TRUNCATE audit_entry")


def test_a_migrated_database_has_every_trigger(db):
    assert triggers.missing(connection) == []
