"""The list of imports, with the ways to add one and to void one."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet, TextField
from django.db.models.fields.json import KT
from django.db.models.functions import Cast
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html

from memory.admin.base import FactAdmin, actor_of, site, some_of
from memory.admin.upload.page import UploadPage
from memory.errors import Problem
from memory.models import Connection, Import
from memory.operations.synced import SOURCE_PREFIX, SYNCED_IMPORTS
from memory.recording.holdings import holdings_of
from memory.recording.voids import Void, void

_LIST = "admin:memory_import_changelist"


class _Reason(forms.Form):
    reason = forms.CharField(help_text="Such as: wrong time zone. The ledger keeps it.")


class _Source(admin.SimpleListFilter):
    """Each sync may add an import, which would bury those that people made. So the list opens on theirs."""

    title = parameter_name = "source"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        ever = Connection.objects.filter(account__in=model_admin.accounts(request)).order_by("key")
        return [(SOURCE_PREFIX + name, f"Connection {name}") for name in ever.values_list("key", flat=True).distinct()]

    def choices(self, changelist: Any) -> Iterator[Any]:
        unfiltered, *connections = super().choices(changelist)
        yield unfiltered | {"display": "Imported by people"}
        yield from connections

    def queryset(self, request: HttpRequest, queryset: QuerySet[Import]) -> QuerySet[Import]:
        if source := self.value():
            name = Cast(KT("files__0__connection"), TextField())  # so that a name such as 123 is compared as text
            return queryset.alias(connection=name).filter(connection=source.removeprefix(SOURCE_PREFIX))
        return queryset.exclude(SYNCED_IMPORTS)


@admin.register(Import, site=site)
class ImportAdmin(FactAdmin[Import]):
    list_display = ["__str__", "account", "imported_at", "file_names", "timezone", "state"]
    fields = ["account", "imported_at", "file_names", "timezone", "holds", "state"]
    list_filter = [*FactAdmin.list_filter, _Source]
    actions = ["void_imports"]
    can_change = False

    def get_urls(self) -> list[URLPattern]:
        return [path("void/", self.admin_site.admin_view(self.void_view), name="void_import"), *super().get_urls()]

    def get_list_display(self, request: HttpRequest) -> Any:
        return [*self.list_display, *["void_link"] * self.has_edit_permission(request)]

    @admin.display(description="Files")
    def file_names(self, row: Import) -> str:
        return ", ".join(f"{file['name']} ({file['format']})" for file in row.files)

    def state(self, row: Import) -> str:
        return "Voided" if row.voided else "Counts"

    def holds(self, row: Import) -> str:
        return str(holdings_of(row))

    @admin.display(description="Void")
    def void_link(self, row: Import) -> str:
        query = urlencode({"account": row.account.name, "id": row.key})
        return "" if row.voided else format_html('<a href="{}?{}">Void…</a>', reverse("admin:void_import"), query)

    def void_view(self, request: HttpRequest) -> HttpResponse:
        if not self.has_edit_permission(request):
            raise PermissionDenied
        named = self.get_queryset(request).filter(account__name=request.GET.get("account"), key=request.GET.get("id"))
        if not named:
            raise Http404
        return self.void_imports(request, named) or redirect(
            reverse(_LIST, query={"account__id__exact": named[0].account_id})
        )

    @admin.action(description="Void the selected imports, so that they can be made again", permissions=["edit"])
    def void_imports(self, request: HttpRequest, queryset: QuerySet[Import]) -> HttpResponse | None:
        form = _Reason(request.POST if "apply" in request.POST else None)
        standing = [(row, holdings_of(row)) for row in queryset if not row.voided]
        if not standing:
            self.message_user(request, "That is void already.", messages.INFO)
            return None
        if skipped := [row.key for row in queryset if row.voided]:
            self.message_user(request, f"Skipped, as void already: {some_of(skipped)}.", messages.WARNING)
        if not form.is_valid():
            return self.page(request, "admin/void_imports.html", title="Void imports", form=form, imports=standing)
        for row, held in standing:
            try:
                void(
                    account=row.account,
                    actor=actor_of(request),
                    request=Void.parse({"id": row.key} | form.cleaned_data),
                )
                self.message_user(request, f"{row.key} is void. It held {held}. {held.what_is_kept}")
            except Problem as problem:
                self.message_user(request, problem.message, messages.ERROR)
        return None

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        page = UploadPage(request, self.accounts(request))
        return page.respond() or self.page(request, "admin/import.html", **page.context)
