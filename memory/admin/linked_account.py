"""The account that a link into Memory settings carries."""

from collections.abc import Iterable

from django.http import Http404, HttpRequest, QueryDict

from memory.accounts.names import DEFAULT_ACCOUNT
from memory.models import Account


def linked_account(request: HttpRequest, accounts: Iterable[Account]) -> Account | None:
    """Return the one in the address, by name or id, or else the usual one. Another never stands in for one named."""
    by_name = {account.name: account for account in accounts}
    by_id = {str(account.pk): account for account in by_name.values()}
    # A form that was opened from a list carries that list's query inside its own.
    for query in (request.GET, QueryDict(request.GET.get("_changelist_filters", ""))):
        if named := query.get("account", "").lower():
            found = by_name.get(named) or by_id.get(named)
        elif named := query.get("account__id__exact", ""):
            found = by_id.get(named)
        else:
            continue
        if found is None:
            raise Http404
        return found
    return by_name.get(DEFAULT_ACCOUNT) or next(iter(by_name.values()), None)
