import base64
import hashlib
from dataclasses import replace
from io import BytesIO

import pytest

from audit.epochs import Epoch, signing_key
from audit.proofs.note import SigningKey, Unproven, VerifierKey
from audit.proofs.pack import Pack
from memory.replay.packs import PackFilters, check_pack, write_pack
from tests.support import SAMPLES, fill, perp


def key_of(desk):
    return Epoch(desk.account.name).verifier_key


def pack(desk, earlier=None, **filters):
    write_pack(desk.account, file := BytesIO(), PackFilters.parse(filters), earlier)
    return file.getvalue()


def check(desk, data, earlier=None):
    return check_pack(BytesIO(data), key_of(desk), earlier)


def test_a_complete_pack_is_recounted_from_its_entries(everything, browse):
    data = b"".join(browse.get("/audit/download/?format=pack").streaming_content)
    contents = check(everything, data)
    # a, the confirmed one, b less its funding, four losses, and the statement. One fill is still open.
    net = 10 - 1 + 18.5 - 4 + float(everything.load(SAMPLES / "mt5.csv", dry_run=True)["realized_net"]["USD"])
    live = contents.tally["live"]
    assert (contents.complete, contents.entries, live.trades, live.closed) == (True, everything.size, 11, 10)
    assert float(live.net["USD"]) == pytest.approx(net)
    assert data.startswith(b"Trading Memory evidence pack, version 1\nAccount: default\n")


@pytest.mark.parametrize(("filters", "net"), [({"strategy": "CARRY"}, 18.5), ({"trade_id": "a"}, 10)])
def test_a_filtered_pack_proves_its_trades_and_says_what_it_cannot(everything, filters, net):
    data = pack(everything, **filters)
    contents = check(everything, data)
    assert (contents.complete, contents.tally["live"].trades, contents.tally["live"].net) == (False, 1, {"USD": net})
    assert b"cannot prove completeness" in data
    assert b"Gold gaps" not in data
    assert b"ACME" not in data


def test_a_netted_position_is_proved_with_the_fills_before_it(desk, feed):
    feed.fills(perp(1, "buy", 1, 100), perp(2, "sell", 3, 110), perp(2000, "buy", 2, 104))
    assert check(desk, pack(desk, start="2026-02-03")).tally["live"].net == {"USD": 12}


@pytest.mark.parametrize("filters", [{}, {"trade_id": "a"}])
@pytest.mark.slow
def test_changing_any_byte_or_removing_any_line_fails(desk, bot, filters):
    bot.trade(10, trade_id="a")
    data, key = pack(desk, **filters), key_of(desk)
    lines = data.splitlines(keepends=True)
    changed = [data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :] for at in range(len(data))]
    removed = [b"".join(lines[:at] + lines[at + count :]) for at in range(len(lines)) for count in (1, 2)]
    for damaged in [*changed, *removed, data + lines[-1], data + b"\n", data[:-1], b""]:
        with pytest.raises(Unproven):
            Pack(BytesIO(damaged), key)


def test_only_the_given_key_is_trusted(desk):
    with pytest.raises(Unproven, match="not signed by this key"):
        check_pack(BytesIO(pack(desk)), VerifierKey(key_of(desk).name, SigningKey(bytes(32)).public))


def test_a_summary_that_the_real_key_signed_still_has_to_add_up(desk, bot):
    bot.trade(10, trade_id="a")
    summary, _, rest = pack(desk).split(b"\n\n", 2)
    false = signing_key().signed(key_of(desk).name, summary.decode().replace("P&L 10", "P&L 99") + "\n")
    with pytest.raises(Unproven, match=r"summary says .* 99 USD, and its entries give .* 10 USD"):
        check(desk, false.encode() + b"\n" + rest)


def test_a_pack_extends_an_earlier_checkpoint_and_no_other(everything, bot):
    earlier = everything.checkpoint
    forged = replace(earlier, root=bytes(32))
    bot.trade(1)
    for data in (pack(everything), pack(everything, earlier, trade_id="a")):
        assert check(everything, data, earlier).checkpoint.size > earlier.size
        with pytest.raises(Unproven, match="does not extend"):
            check(everything, data, forged)
    with pytest.raises(Unproven, match="no proof from your checkpoint"):
        check(everything, pack(everything, trade_id="a"), earlier)


def test_the_format_is_as_the_docs_give_it(desk, bot):
    bot.trade(10)
    summary, _, checkpoint, _, body = pack(desk).split(b"\n\n", 4)
    leaves = [hashlib.sha256(b"\0" + line).digest() for line in body.splitlines()]
    root = hashlib.sha256(
        b"\1" + b"".join(hashlib.sha256(b"\1" + leaves[at] + leaves[at + 1]).digest() for at in (0, 2))
    )
    assert checkpoint.split(b"\n")[1:] == [b"4", base64.b64encode(root.digest())]
    assert summary.endswith(b"\nDigest: " + base64.b64encode(hashlib.sha256(body).digest()))
    assert b"\nResult: live, 1 trades, 1 closed, net P&L 10 USD\n" in summary


def test_a_trade_that_is_only_netted_with_the_packs_own_needs_no_recall(desk, bot, feed):
    recall_id = bot.post("/owm/recall", {"symbol": "XAUUSD", "market_context": "london"})["recall_id"]
    bot.decide(trade_id="other", recall_ids=[recall_id])
    feed.fills(fill(1, "buy", 1, 5, symbol="XAUUSD", market="cfd", trade_id="other"))
    bot.trade(-400, trade_id="own")
    result = check(desk, pack(desk, trade_id="own")).tally["live"]
    assert (result.trades, result.net) == (1, {"USD": -400})
