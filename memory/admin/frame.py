"""What the site's header and the breadcrumbs need on a page of Memory settings."""

from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, QueryDict
from django.urls import reverse

from memory.accounts.names import DEFAULT_ACCOUNT
from memory.admin.menu import Link, grouped
from memory.models import Account
from memory.replay.integrity import Integrity


def frame(request: HttpRequest, accounts: list[Account], links: list[Link]) -> dict[str, Any]:
    account = _chosen(request, accounts)
    place = next((link for link in links if link.path == request.path), None)
    parent = next((link for link in links if link != place and request.path.startswith(link.path)), None)
    # A page about one record has no twin in another account, so its switcher leads to the index.
    switch = place or Link("index", "", "", "", reverse("admin:index"), by_id=False)
    return {
        "account": account,
        "accounts": accounts,
        "here": urlencode({"account": account.name}) if account else "",
        "verification": Integrity.of(account) if account else None,
        "menu": grouped(links, account),
        "menu_link": place,
        "parent_link": parent and {"title": parent.title, "address": parent.address(account)},
        "switch_link": switch,
    }


def _chosen(request: HttpRequest, accounts: list[Account]) -> Account | None:
    """The account of the record on show, else the one in the address, else the usual one."""
    by_id = {str(account.pk): account for account in accounts}
    by_name = {account.name: account for account in accounts}
    candidates = [by_id.get(_account_of_record(request))]
    # A form that was opened from a list carries that list's query inside its own.
    for query in (request.GET, QueryDict(request.GET.get("_changelist_filters", ""))):
        named = query.get("account", "").lower()
        candidates += [by_id.get(query.get("account__id__exact", "")), by_name.get(named), by_id.get(named)]
    return next(filter(None, [*candidates, by_name.get(DEFAULT_ACCOUNT), *accounts]), None)


def _account_of_record(request: HttpRequest) -> str:
    match = request.resolver_match
    if match is None or "object_id" not in match.kwargs or not hasattr(match.func, "model_admin"):
        return ""
    record = match.func.model_admin.get_object(request, match.kwargs["object_id"])
    return str(getattr(record, "account_id", ""))
