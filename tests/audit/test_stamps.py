"""RFC 3161 stamps, against `openssl ts` on loopback."""

import base64
import json
import re
import sys
from datetime import UTC, datetime, timedelta
from io import BytesIO, StringIO

import pytest
from django.core.management import CommandError, call_command

from audit import checkpoint_files, checkpoints, clock, stamps
from audit.epochs import Epoch, signing_key
from audit.proofs.note import Checkpoint
from memory.jobs import stamping as stamping_job
from memory.jobs.registry import stamping
from memory.jobs.scheduler import Scheduler
from memory.replay.packs import PackFilters, write_pack
from memory.replay.verify import verify
from tests.support import document
from tests.support.authority import Authority

pytestmark = pytest.mark.slow


@pytest.fixture
def authority(settings, tmp_path):
    with Authority(tmp_path / "authority") as made:
        settings.TSA_URL = made.url
        yield made


@pytest.fixture
def check(desk, tmp_path):
    """Runs verify_evidence on a pack's bytes."""

    def run(data, *options):
        (path := tmp_path / "pack.txt").write_bytes(data)
        key = str(Epoch(desk.account.name).verifier_key)
        call_command("verify_evidence", path, "--key", key, *options, stdout=(out := StringIO()))
        return json.loads(out.getvalue()) if "--json" in options else out.getvalue()

    return run


def pack(desk, **filters):
    write_pack(desk.account, file := BytesIO(), PackFilters.parse(filters))
    return file.getvalue()


def turn(desk, cursor=None):
    checkpoints.sign(desk.account.log_id)
    return stamping.work(desk.account, {} if cursor is None else cursor)


def stamped():
    return [kept for kept in checkpoint_files.kept("default") if kept.is_stamped]


def proved(check, data, root):
    return [one["entries"] for one in check(data, "--tsa-root", root, "--json")["stamps"]["proved"]]


def signed_again(desk, data, change):
    """As whoever holds the key could: `change` takes and returns the fields of the first Stamp line."""
    text, _, rest = data.decode().split("\n\n", 2)
    line = re.search(r"^Stamp: (.*)$", text, re.MULTILINE)[1]
    text = text.replace(line, " ".join(change(line.split()))) + "\n"
    return f"{signing_key().signed(Epoch(desk.account.name).origin, text)}\n{rest}".encode()


def test_it_is_off_by_default_and_a_pack_has_no_new_line(desk, check, browse):
    data = pack(desk)
    assert not stamping.is_on
    assert b"Stamp" not in data
    assert "Stamp" not in check(data)
    assert not document(browse.get("/audit/")).xpath("//*[@id='last-stamp']")


def test_a_pack_proves_the_time_that_openssl_reads_in_each_stamp(desk, bot, authority, check):
    sizes = []
    for _ in range(2):
        bot.trade(1)
        assert turn(desk) == []
        sizes.append(desk.size)
    bot.trade(1)
    data, expected = pack(desk), []
    for kept in stamped():
        assert b"OK" in authority.ts("-verify", "-data", kept.path, "-in", kept.stamp_path, "-CAfile", authority.root)
        told = re.search(r"Time stamp: (.*) GMT", authority.ts("-reply", "-in", kept.stamp_path, "-text").decode())
        expected.append(datetime.strptime(f"{told[1]} Z", "%b %d %H:%M:%S %Y %z"))
    for root in (authority.root, authority.folder / "root.der"):
        shown = check(data, "--tsa-root", root, "--json")["stamps"]["proved"]
        assert [one["entries"] for one in shown] == [*sizes, desk.size]
        assert [datetime.fromisoformat(one["existed_by"]) for one in shown] == expected
    said = f"the first {desk.size} entries existed by {expected[-1]:%Y-%m-%d %H:%M:%S} UTC"
    assert said in check(data, "--tsa-root", authority.root)


def test_without_a_root_no_time_is_shown(desk, authority, check):
    data = pack(desk)
    assert "Stamps: 1, not checked" in check(data)
    assert "existed" not in check(data)
    assert check(data, "--json")["stamps"] == {"count": 1, "checked": False, "proved": []}


def test_a_filtered_pack_has_the_first_stamp_after_each_of_its_entries_and_the_newest(desk, bot, authority, check):
    sizes = []
    for trade_id in "abcde":
        bot.trade(1, trade_id=trade_id)
        turn(desk)
        sizes.append(desk.size)
    # The first one covers the account's settings.
    assert proved(check, pack(desk, trade_id="c"), authority.root) == [sizes[0], sizes[2], sizes[4]]


def test_a_root_that_is_wrong_or_has_no_stamp_to_check_is_an_error(desk, bot, authority, check, settings, tmp_path):
    settings.TSA_URL = ""
    with pytest.raises(CommandError, match="holds no stamp"):
        check(pack(desk), "--tsa-root", authority.root)
    settings.TSA_URL = authority.url
    turn(desk)
    with Authority(tmp_path / "other") as other:
        settings.TSA_URL = other.url
        bot.trade(1)
        data = pack(desk)
    with pytest.raises(CommandError, match=f"stamp at size {desk.size} fails: .* under the root that you named"):
        check(data, "--tsa-root", authority.root)
    with pytest.raises(CommandError, match="not a certificate"):
        check(data, "--tsa-root", authority.folder / "signer.key")
    assert check(data, "--tsa-root", authority.root, "--tsa-root", other.root, "--json")["stamps"]["count"] == 2


def test_whoever_holds_the_key_cannot_move_a_stamp(desk, bot, authority, check):
    turn(desk)
    [first] = stamped()
    bot.trade(1)
    data = pack(desk)
    latest = stamped()[-1]

    def spelt(content):
        return base64.b64encode(content).decode()

    other_history = Checkpoint(first.read().origin, first.size, bytes(32)).signed(signing_key())
    earlier = re.sub(rb"(\x18\x0f)20\d\d", rb"\g<1>2001", first.stamp_path.read_bytes())
    forgeries = [
        ("something other", lambda old: [str(latest.size), spelt(latest.path.read_bytes()), old[2]]),
        ("does not extend", lambda old: [old[0], spelt(other_history.note.encode()), *old[2:]]),
        ("does not extend", lambda old: [str(latest.size), *old[1:]]),
        ("does not extend", lambda old: old[:3]),
        ("not signed by a timestamping", lambda old: [*old[:2], spelt(earlier), *old[3:]]),
        ("not an RFC 3161 reply", lambda old: [*old[:2], spelt(b"junk"), *old[3:]]),
        ("cut short", lambda old: old[:1]),
    ]
    assert proved(check, signed_again(desk, data, list), authority.root) == [first.size, latest.size]
    for message, change in forgeries:
        with pytest.raises(CommandError, match=message):
            check(signed_again(desk, data, change), "--tsa-root", authority.root)


def test_the_job_asks_once_in_its_interval_and_only_about_what_is_new(desk, bot, authority):
    cursor, start = {}, datetime.now(UTC)
    for seconds, trades, asked in [(0, 1, 1), (100, 1, 1), (299, 1, 1), (300, 0, 2), (900, 0, 2), (901, 1, 3)]:
        with clock.stopped_at(start + timedelta(seconds=seconds)):
            for _ in range(trades):
                bot.trade(1)
            assert turn(desk, cursor) == []
        assert len(authority.requests) == asked
    assert stamped()[-1].size == desk.size


def reply_to_another(authority, *query):
    return lambda reply: authority.reply_to(authority.ts("-query", "-sha256", *query))


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("503", "HTTP 503"),
        ("hang", "did not answer within 0.2 seconds"),
        ("junk", "not an RFC 3161 reply"),
        ("cut", "broke off"),
        ("huge", "over 32 kB"),
        ("refusal", "grants no stamp"),
        ("imprint", "something other than this checkpoint"),
        ("nonce", "answers another request"),
        ("certificate", "lacks the authority's certificate"),
    ],
)
def test_a_bad_answer_is_shown_and_not_kept_and_the_job_catches_up(desk, authority, monkeypatch, fault, message):
    checkpoints.sign(desk.account.log_id)
    latest = checkpoint_files.kept("default")[-1].path
    alterations = {
        "huge": lambda reply: reply * 100,
        "imprint": reply_to_another(authority, "-cert", "-data", authority.root),
        "nonce": reply_to_another(authority, "-cert", "-data", latest),
        "certificate": reply_to_another(authority, "-data", latest),
    }
    cursor = {}
    with monkeypatch.context() as broken:
        if fault in alterations:
            broken.setattr(authority, "alter", alterations[fault])
        elif fault == "refusal":
            broken.setattr(authority, "digests", "sha512")
        else:
            authority.faults[1] = fault
        if fault == "hang":
            broken.setattr(stamping_job, "TIMEOUT_SECONDS", 0.2)
        [error] = turn(desk, cursor)
    assert message in error
    assert (turn(desk, cursor), stamped(), len(authority.requests)) == ([error], [], 1)
    with clock.stopped_at(datetime.now(UTC) + timedelta(seconds=301)):
        assert turn(desk, cursor) == []
    assert [kept.size for kept in stamped()] == [desk.size]


def test_an_authority_that_is_down_stops_no_write_checkpoint_or_pack(desk, bot, authority, check, caplog, settings):
    turn(desk)
    size = desk.size
    authority.fault_for = lambda request: "503"
    settings.TSA_URL = authority.url.replace("//", "//me:secret@")
    bot.trade(1)
    assert len(authority.requests) == 1
    call_command("checkpoint", stdout=(out := StringIO()))
    assert Checkpoint.read(out.getvalue()).size == desk.size
    said = check(pack(desk), "--tsa-root", authority.root)
    assert f"the first {size} entries existed" in said
    assert "No stamp covers the last 2 of the log's entries" in said
    assert caplog.text.count("has no timestamp: the authority answered HTTP 503") == 2
    assert "secret" not in caplog.text


def test_the_checkpoint_command_stamps_its_own_once(desk, authority):
    for _ in range(2):
        call_command("checkpoint", stdout=StringIO())
    assert ([kept.size for kept in stamped()], len(authority.requests)) == ([desk.size], 1)


def test_audit_shows_the_last_stamp_and_a_failure(desk, bot, authority, browse, settings):
    def shown():
        return document(browse.get("/audit/")).get_element_by_id("last-stamp").text_content()

    assert "None yet" in shown()
    turn(desk)
    size = desk.size
    bot.trade(1)
    authority.faults[2] = "503"
    checkpoints.sign(desk.account.log_id)
    (scheduler := Scheduler()).run(stamping)
    scheduler.save()
    assert f"{size} of {size + 2} entries" in shown()
    assert "HTTP 503" in shown()
    settings.TSA_URL = ""
    assert "Stamping is now off" in shown()


def test_a_damaged_stamp_is_left_out_of_packs(desk, bot, authority, check):
    turn(desk)
    stamped()[0].stamp_path.write_bytes(b"")
    bot.trade(1)
    assert proved(check, pack(desk), authority.root) == [desk.size]


def test_stamped_checkpoints_outlast_the_others_and_are_thinned_too(desk, bot, authority, monkeypatch, check):
    monkeypatch.setattr(checkpoint_files, "NEWEST_KEPT", 2)
    monkeypatch.setattr(stamps, "NEWEST_KEPT", 3)
    monkeypatch.setattr(stamps, "MOST_IN_A_PACK", 2)
    sizes = []
    for number in range(19):
        bot.decide()
        checkpoints.sign(desk.account.log_id)
        if number % 3 == 0:
            turn(desk)
            sizes.append(desk.size)
    if len({stamps.stamp_of(kept).time.date() for kept in stamped()}) > 1:
        pytest.skip("it ran over midnight")
    assert [kept.size for kept in stamped()] == sizes[-4:]  # the newest three, and the day's last before them
    assert {kept.size for kept in checkpoint_files.kept("default")} == {*sizes[-4:], desk.size - 1, desk.size - 2}
    assert proved(check, pack(desk), authority.root) == [sizes[-4], sizes[-1]]
    assert verify(desk.account).fault == ""


def test_a_missing_library_is_named_and_stops_nothing_else(desk, bot, authority, check, monkeypatch):
    data = pack(desk)
    monkeypatch.setitem(sys.modules, "rfc3161_client", None)
    bot.trade(1)
    assert "pip install rfc3161-client" in turn(desk)[0]
    assert "is verified" in check(pack(desk))
    with pytest.raises(CommandError, match="pip install rfc3161-client"):
        check(data, "--tsa-root", authority.root)
