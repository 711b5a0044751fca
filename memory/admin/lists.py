"""How a list of Memory settings reads its address."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.http import HttpRequest


class CarryingList(ChangeList):
    """`next` is the way back, and `account` is for the header. Neither filters the rows."""

    def get_filters_params(self, params: Any = None) -> Any:
        given = super().get_filters_params(params)
        return {name: value for name, value in given.items() if name not in ("next", "account")}

    def get_query_string(self, new_params: Any = None, remove: Any = None) -> str:
        """The name in the address is unchecked, so the list's own links do not repeat it."""
        return super().get_query_string({"account": None} | (new_params or {}), remove)


class AccountFilter(admin.RelatedFieldListFilter):
    def field_choices(self, field: Any, request: HttpRequest, model_admin: Any) -> list[Any]:
        return [(account.pk, account.name) for account in model_admin.accounts(request)]

    def has_output(self) -> bool:
        """Django ignores a filter with one choice, and would list another account's rows under this one's name."""
        return True
