import pytest

from memory.demo.seed import ensure_demo
from memory.models import Account, Breach, Halt, Trade
from tests.support import text_of

pytestmark = pytest.mark.slow


def test_the_sample_is_labelled_shows_every_state_and_hides_once_archived(desk, open_desk, browse):
    said = []
    ensure_demo(desk.actor, said.append)
    demo = open_desk("demo")
    trades = Trade.objects.current()
    assert not trades.filter(account=desk.account).exists()
    for field, values in {
        "status": {"open", "closed", "refused", "previewed", "transfer"},
        "domain": {"learning", "automated", "quarantine"},
        "origin": {"manual", "automated", "unknown"},
        "mode": {"live", "paper"},
        "breached": {True, False},
    }.items():
        assert set(trades.values_list(field, flat=True)) >= values
    for path in (
        "/activity/",
        "/notes/",
        "/performance/",
        "/audit/",
        "/learned/",
        *(trade.get_absolute_url() for trade in trades[::12]),
    ):
        assert "Sample data." in text_of(browse.get(path))

    assert Breach.objects.current().filter(signed_by="owner").exists()
    assert list(Halt.objects.current().values_list("agent", "resumed_by")) == [("gold-scout", "owner")]
    assert "These figures may be wrong" not in text_of(browse.get("/performance/"))
    assert "Established, worse" in text_of(browse.get("/learned/"))

    demo.configure(archived=True)
    ensure_demo(desk.actor, said.append)
    assert (Account.objects.count(), "archived" in said[-1]) == (2, True)
    assert "Sample" not in text_of(browse.get("/activity/"))
    assert browse.get("/activity/?account=demo").status_code == 404
