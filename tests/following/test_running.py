import errno
import json
from datetime import timedelta
from types import SimpleNamespace

import pytest

from audit import clock
from audit.proofs.note import SigningKey, VerifierKey
from memory.management.following.folder import Folder, holding
from tests.connections import stand_in
from tests.following.conftest import TOKEN, Log, error, run_follow


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("429", "HTTP 429"), ("503", "HTTP 503"), ("junk", "cannot be read"), ("cut", "broke off"), ("hang", "within")],
)
def test_a_server_that_fails(log, once, fault, cause):
    log.faults[1] = fault
    report = once(3, "--timeout", "0.2" if fault == "hang" else "30")
    assert (report["status"], cause in report["message"]) == ("no_answer", True)


def test_a_revoked_token_a_huge_reply_and_a_server_that_is_gone(log, once, folder):
    log.instead = 401, error("unauthenticated", f"{TOKEN} is revoked.")
    assert once(3)["message"] == "The server refused the token (HTTP 401): '... is revoked.'."
    log.instead = 200, b" " * (2**20 + 1)
    assert "over 1 MiB" in once(3)["message"]
    with Log() as gone:
        pass
    code, printed, _ = run_follow(gone.url, log.key, folder, "--once")
    assert (code, "could not be reached" in printed) == (3, True)


def test_a_redirect_is_not_followed(log, once, monkeypatch):
    with Log() as elsewhere:
        send, onward = stand_in._Handler._send, {"Location": f"{elsewhere.url}/audit/proof"}
        monkeypatch.setattr(stand_in._Handler, "_send", lambda self, *reply: send(self, 307, b"", **onward))
        assert ("redirects" in once(3)["message"], elsewhere.requests) == (True, [])


def test_silence_is_counted_across_runs(log, once, noon):
    once(0)
    log.instead = 503, b""
    with clock.stopped_at(noon + timedelta(seconds=899)):
        assert once(3)["status"] == "no_answer"
    with clock.stopped_at(noon + timedelta(seconds=900)):
        report = once(3)
    assert (report["status"], "since 2026-03-18 12:00:00" in report["message"]) == ("quiet", True)


def test_it_polls_through_an_outage_and_stops_at_a_fork(log, folder, noon, monkeypatch):
    elapsed = []

    def sleep(seconds):
        elapsed.append(seconds)
        log.instead = (503, b"") if 2 <= len(elapsed) <= 5 else None
        if len(elapsed) == 7:
            log.grow(1)
        if len(elapsed) == 8:
            log.leaves[0] = "rewritten"
        assert len(elapsed) <= 8
        clock._stopped.set(noon + timedelta(seconds=sum(elapsed)))

    monkeypatch.setattr("memory.management.commands.follow.time", SimpleNamespace(sleep=sleep))
    code, printed, failure = run_follow(log.url, log.key, folder, "--json", "--interval", "10", "--quiet-after", "30")
    statuses = [json.loads(line)["status"] for line in printed.splitlines()]
    assert (code, statuses) == (1, ["kept", "no_answer", "quiet", "unchanged", "kept", "fork"])
    assert ("kept.checkpoint" in failure, "offered.checkpoint" in failure) == (True, True)


def test_a_second_follower_is_turned_away(log, once, folder):
    with holding(folder, VerifierKey.parse(log.key)):
        assert "Another follower" in once(2)
    once(0)


@pytest.mark.parametrize("change", [{"name": "other"}, {"signer": SigningKey(b"x" * 32)}])
def test_another_accounts_folder_is_left_alone(log, once, folder, change):
    once(0)
    before = {one: one.read_bytes() for one in folder.iterdir()}
    vars(log).update(change)
    assert "a folder of its own" in once(2, key=log.key)
    assert {one: one.read_bytes() for one in folder.iterdir()} == before


@pytest.mark.parametrize("damage", ["emptied", "deleted", "replaced by an older one", "progress"])
def test_a_damaged_folder_is_no_fresh_start(log, once, folder, damage):
    once(0)
    older = log.note
    log.grow(1)
    newest = folder / once(0)["file"]
    if damage == "deleted":
        newest.unlink()
    elif damage == "progress":
        (folder / "progress.json").write_bytes(b"\xff")
    else:
        newest.write_text("" if damage == "emptied" else older, "utf-8")
    assert "is damaged" in once(2)
    (folder / "progress.json").unlink()
    newest.unlink(missing_ok=True)
    assert "kept checkpoint of 5" in once(0)["message"]


def test_a_full_disk_does_not_hide_a_fork(log, once, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    once(0)
    log.leaves[0] = "rewritten"
    monkeypatch.setattr(Folder, "fail", full)
    assert json.dumps(log.note) in once(1)["message"]


def test_mistakes_in_the_command_do_not_exit_1(log, once, folder, tmp_path, monkeypatch):
    for url in ("127.0.0.1", f"{log.url}?a=b", log.url.replace("//", "//a:b@"), "http://127.0.0.1:99999", "http://["):
        code, _, failure = run_follow(url, log.key, folder, "--once")
        assert (code, "URL must" in failure) == (2, True)
    assert "not a verifier key" in once(2, key="nonsense")
    (tmp_path / "file").touch()
    assert run_follow(log.url, log.key, tmp_path / "file", "--once")[0] == 2
    monkeypatch.delenv("TRADEMEMORY_TOKEN")
    assert ("TRADEMEMORY_TOKEN" in once(2), log.requests) == (True, [])
