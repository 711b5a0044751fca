import pytest
from playwright.sync_api import expect

from tests.browser.test_every_page import violations
from tests.support import decision

pytestmark = pytest.mark.browser


def test_a_risk_manager_halts_an_agent_signs_off_its_breach_and_resumes(visit, demo):
    run = demo.installation.run
    token = run("token", "create", "night-owl", "--account", "demo")
    run("user", "create", "rita", "--role", "risk_manager", "--may-intervene")
    link = run("signin_link", "--user", "rita")

    def decide(**changes):
        return demo.call("/trade/record_decision", decision(mode="paper", **changes), token)

    assert decide(trade_id="too-big", lot_size=2, executed=True)[1]["breaches"]
    page = visit(link[link.index("/signin/") :].split()[0], storage_state=None)
    page.goto("/trades/demo/too-big/")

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
    expect(page).to_have_url(f"{demo.url}/trades/demo/too-big/")
    expect(page.locator("#halted")).to_be_hidden()
    assert decide(lot_size=0.01)[0] == 200
    assert faults == []
