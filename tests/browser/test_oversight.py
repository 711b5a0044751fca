import json

import pytest
from playwright.sync_api import expect

from tests.alerts.receiver import Receiver
from tests.browser.test_every_page import violations
from tests.real_program import Installation
from tests.support import decision

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def demo(chromium, tmp_path_factory, migrated):
    """An empty installation, which starts much sooner than the sample. Nobody is signed in."""
    home = tmp_path_factory.mktemp("home")
    with Installation(home, copy_of=migrated) as installation, installation.serving() as server:
        server.installation, server.signed_in = installation, None
        yield server


def test_from_an_alert_a_risk_manager_halts_the_agent_signs_off_and_resumes(visit, demo, tmp_path):
    run = demo.installation.run
    token = run("token", "create", "night-owl")
    (limits := tmp_path / "limits.json").write_text('{"max_lot_size": 0.25}')
    run("set_limits", limits)
    run("user", "create", "rita", "--role", "risk_manager", "--may-intervene")
    link = run("signin_link", "--user", "rita")

    def decide(**changes):
        return demo.call("/trade/record_decision", decision(**changes), token)

    with Receiver() as receiver:
        adding = ("alert", "add", "risk", "--url", receiver.url, "--on", "breach", "--json")
        receiver.secret = json.loads(run(*adding))["secret"]
        assert decide(trade_id="too-big", lot_size=2, executed=True)[1]["breaches"]
        alert = receiver.wait_for("breach")
    page = visit(link[link.index("/signin/") :].split()[0])
    page.goto(alert["url"])

    page.get_by_role("link", name="Halt night-owl").click()
    faults = violations(page)
    page.get_by_label("Reason for the halt").fill("Eight times its size.")
    page.get_by_role("button", name="Halt").click()
    expect(page.locator("#halted")).to_contain_text("The agent night-owl is halted")
    faults += violations(page)
    status, reply = decide(lot_size=0.01)
    assert (status, reply["error"]["code"]) == (422, "halted")
    assert "Eight times its size." in reply["error"]["message"]

    page.get_by_role("link", name="Sign off").click()
    faults += violations(page)
    page.get_by_label("Comment").fill("A wrong unit, now mended.")
    page.get_by_role("button", name="Sign off").click()
    expect(page.locator("#verdicts")).to_contain_text("Signed off by rita")

    page.get_by_role("link", name="Resume").click()
    page.get_by_label("Reason for resuming").fill("Mended.")
    page.get_by_role("button", name="Resume").click()
    expect(page).to_have_url(f"{demo.url}/trades/default/too-big/")
    expect(page.locator("#halted")).to_be_hidden()
    assert decide(lot_size=0.01)[0] == 200
    assert faults == []
