"""A picture's bytes, for those who may see its account."""

from typing import cast

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from memory.accounts.accounts import visible_accounts
from memory.errors import Conflict
from memory.journal.pictures import content_of
from memory.models import Person, Picture

_HEADERS = {"X-Content-Type-Options": "nosniff", "Cross-Origin-Resource-Policy": "same-origin"}


@require_safe
def picture(request: HttpRequest, account: str, digest: str) -> HttpResponse:
    accounts = visible_accounts(cast("Person", request.user)).filter(name=account.lower())
    row = get_object_or_404(Picture.objects.current(), account__in=accounts, key=digest)
    try:
        return HttpResponse(content_of(row), content_type=row.content_type, headers=_HEADERS)
    except Conflict as fault:
        return HttpResponse(f"It is not shown: {fault}.", "text/plain; charset=utf-8", fault.status, headers=_HEADERS)
