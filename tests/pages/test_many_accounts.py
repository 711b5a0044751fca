from django.db import connection
from django.test.utils import CaptureQueriesContext

from audit.failures import mark_failed
from memory.accounts.accounts import NewAccount, create_account
from tests.support import document


def queries_of(browse, path):
    browse.get(path)
    with CaptureQueriesContext(connection) as captured:
        browse.get(path)
    return len(captured)


def test_all_accounts_costs_no_more_for_more_accounts_and_names_trouble_on_any_page(desk, browse, monkeypatch):
    monkeypatch.setattr("memory.pages.overview.ACCOUNTS_A_PAGE", 2)
    path = "/audit/overview/?account=default"
    for name in "ab":
        create_account(actor=desk.actor, new=NewAccount(name=name))
    few = queries_of(browse, path)
    for name in "wxyz":
        create_account(actor=desk.actor, new=NewAccount(name=name))
    assert queries_of(browse, path) == few
    mark_failed("z", "a row was changed", "test")
    page = document(browse.get(path))
    assert page.xpath("//table[@id='standings']//th[@scope='row']/a/text()") == ["a", "b"]
    assert "a row was changed" in page.get_element_by_id("open-items").text_content()
    assert document(browse.get(f"{path}&page=4")).xpath("//table[@id='standings']//th/a/text()") == ["z"]
