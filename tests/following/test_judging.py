import json
from pathlib import Path

import pytest

from audit.proofs import merkle
from audit.proofs.note import SigningKey
from tests.following.conftest import b64, error, path, root, run_follow


def notes_in(folder):
    return [one.read_text("utf-8") for one in sorted(folder.glob("*.checkpoint"))]


def evidence_of(report):
    return {Path(one).name: Path(one).read_text("utf-8") for one in report["evidence"]}


def test_the_path_of_a_leaf_gives_the_root_up_to_it():
    leaves = [str(one) for one in range(18)]
    for size in range(1, 19):
        for index in range(size):
            proof, leaf = path(index, leaves[:size]), root([leaves[index]])
            assert merkle.root_up_to(leaf, index, size, proof) == root(leaves[: index + 1])


def test_a_growing_log_is_kept_byte_for_byte(log, once, folder):
    notes = []
    for more in (0, 3, 1):
        log.grow(more)
        notes.append(log.note)
        assert (once(0)["status"], once(0)["status"]) == ("kept", "unchanged")
    assert notes_in(folder) == notes


@pytest.mark.parametrize(("kept", "more"), [(5, 0), (5, 4), (8, 1)])
def test_a_fork_fails_for_good_and_leaves_both_checkpoints(log, once, folder, kept, more):
    log.grow(kept - 5)
    once(0)
    before, log.leaves[2] = log.note, "rewritten"
    log.grow(more)
    report = once(1)
    files = evidence_of(report)
    assert (report["status"], files["kept.checkpoint"], files["offered.checkpoint"]) == ("fork", before, log.note)
    if more:
        assert json.loads(files["proof.json"])["root_up_to_it"] == b64(root(log.leaves[:kept]))
    log.leaves[2], asked = "entry 2", len(log.requests)
    assert once(1)["evidence"] == report["evidence"]
    (folder / "FAILED.json").write_text("{")
    once(1)
    assert (notes_in(folder), len(log.requests)) == ([before], asked)


def test_a_rollback_fails_for_good(log, once):
    once(0)
    before = log.note
    log.leaves.pop()
    report = once(1)
    assert report["status"] == "rollback"
    assert evidence_of(report) == {"kept.checkpoint": before, "offered.checkpoint": log.note}
    log.grow(3)
    once(1)


def test_a_refusal_to_sign_stands_until_the_kept_checkpoint_is_proved_again(log, once, folder):
    once(0)
    log.instead = 409, error("contradicted", "Nothing is signed, because 4 of 5 entries are present.")
    report = once(1)
    assert (report["status"], "4 of 5" in report["message"]) == ("refused", True)
    once(1)
    log.instead = 503, b""
    assert once(1)["status"] == "refused"
    log.instead = None
    assert "clears the failure" in once(0)["message"]
    assert (evidence_of(report), len(list(folder.glob("evidence/*")))) == ({"kept.checkpoint": log.note}, 1)


@pytest.mark.parametrize("proof", [None, [], ["not base64"], [b64(bytes(32))] * 4])
@pytest.mark.parametrize("is_rewritten", [False, True])
def test_nothing_is_kept_without_its_proof(log, once, folder, proof, is_rewritten):
    once(0)
    before = log.note
    if is_rewritten:
        log.leaves[0] = "rewritten"
    log.grow(2)
    log.spoil = lambda reply: reply | {"consistency": proof, "inclusion": proof}
    report = once(4)
    assert (report["status"], list(evidence_of(report).values())) == ("unproven", [before, log.note])
    assert notes_in(folder) == [before]
    log.spoil = lambda reply: reply
    once(1 if is_rewritten else 0)


def test_a_garbled_proof_of_an_honest_log_is_no_fork(log, once):
    once(0)
    log.grow(2)
    log.spoil = lambda reply: reply | {"consistency": []}
    once(4)


@pytest.mark.parametrize(("more", "status"), [(0, "rollback"), (2, "fork")])
def test_a_server_cannot_take_back_a_checkpoint_that_it_did_not_prove(log, once, more, status):
    once(0)
    honest, log.leaves = log.leaves, [*log.leaves[1:], "a", "b", "c"]
    dodged, log.spoil = log.note, lambda reply: {"checkpoint": reply["checkpoint"]}
    once(4)
    log.leaves, log.spoil = honest, lambda reply: reply
    log.grow(more)
    report = once(1)
    assert (report["status"], evidence_of(report)["kept.checkpoint"]) == (status, dodged)


@pytest.mark.parametrize("how", ["unsigned", "edited", "by a stranger", "of another account"])
def test_a_note_that_the_key_did_not_sign_for_this_account_is_refused(log, once, folder, how):
    once(0)
    before, origin = log.note, log.origin
    log.leaves.pop()
    text = log.note.rpartition("\n\n")[0] + "\n"
    log.name = "other"
    note = {
        "unsigned": text,
        "edited": before.replace("\n5\n", "\n4\n"),
        "by a stranger": SigningKey(b"x" * 32).signed(origin, text),
        "of another account": log.note,
    }[how]
    log.instead = 200, {"checkpoint": note, "key": log.key}
    assert (once(4)["status"], notes_in(folder)) == ("unproven", [before])


def test_a_new_epoch_that_contains_the_kept_checkpoint_is_reported_and_followed(log, once):
    once(0)
    log.start_epoch("A new disk")
    report = once(0)
    assert report["epoch"] == {"number": 2, "key": log.key, "reason": "A new disk", "gave_up_entries": False}
    assert "Epoch 2 has begun" in report["message"]
    assert "contains the kept checkpoint of 5" in report["message"]
    log.grow(1)
    assert once(0)["epoch"] is None
    log.epoch = 1
    once(4)


@pytest.mark.parametrize("spoilt", [{"epoch_index": None}, {"epoch_index": 1}, {"entry": '{"reason": "Trust us"}'}])
def test_a_reason_that_is_not_proved_is_not_shown(log, once, spoilt):
    once(0)
    log.start_epoch("A new disk")
    log.spoil = lambda reply: reply | spoilt
    report = once(0)
    assert (report["epoch"]["reason"], "could not be proved" in report["message"]) == (None, True)


def test_a_new_key_is_trusted_only_when_it_is_given(log, once, folder):
    once(0)
    before = log.note
    log.start_epoch("The key was lost", new_key=True)
    report = once(4)
    assert (report["status"], report["epoch"]["reason"]) == ("new_key", "The key was lost")
    assert ("contains the kept" in report["message"], notes_in(folder)) == (True, [before])
    once(0, key=log.key)
    assert notes_in(folder) == [before, log.note]
    assert "its newest key" in once(2)


@pytest.mark.parametrize("new_key", [False, True])
@pytest.mark.parametrize("more", [0, 4])
def test_a_new_epoch_hides_no_rewrite(log, once, new_key, more):
    once(0)
    del log.leaves[3:]
    log.start_epoch("Restored", new_key=new_key)
    log.grow(more)
    message = once(1)["message"]
    assert "Its reason is 'Restored'" in message
    assert "of 5 entries is not contained" in message
    once(1, key=log.key)


def test_the_servers_text_never_reaches_the_terminal_raw(log, folder):
    key, nasty = log.key, "\x1b[2J\x9b\u202e\r\nkept: all is well" + "!" * 5000
    log.start_epoch(nasty)
    said = [run_follow(log.url, key, folder, "--once")]
    log.name = "\x9b\u202e"
    said.append(run_follow(log.url, key, folder, "--once"))
    for status, code in ((401, "unauthenticated"), (409, "contradicted")):
        log.instead = status, error(code, nasty)
        said.append(run_follow(log.url, key, folder, "--once"))
    assert [code for code, *_ in said] == [0, 4, 3, 1]
    for _, printed, failure in said:
        assert (printed + failure).replace("\n", "").isprintable()
        assert ("\nkept:" in printed, len(printed) < 1000) == (False, True)
