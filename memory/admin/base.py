"""The site, and what it takes to edit a projection: a save appends a fact and never writes the row."""

from collections.abc import Callable, Iterator
from copy import copy
from functools import wraps
from typing import Any, ClassVar, TypeVar, cast

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.views.main import ChangeList
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.template.response import TemplateResponse
from django.urls import URLPattern, URLResolver, path, resolve, reverse
from django.utils.decorators import method_decorator
from django.utils.http import url_has_allowed_host_and_scheme

from memory.accounts.accounts import visible_accounts
from memory.admin import menu, stale
from memory.admin.frame import frame
from memory.admin.linked_account import linked_account
from memory.admin.lists import AccountFilter, CarryingList
from memory.admin.once import once
from memory.admin.wording import show
from memory.amounts import counted
from memory.errors import Invalid, Problem
from memory.facts.actor import Actor
from memory.inputs.schema import Input
from memory.models import Account, AccountSettings, Import, Person, Projection
from memory.replay.damage import Damaged, noticing_damage_among

P = TypeVar("P", bound=Projection)
S = TypeVar("S", bound=Input)
T = TypeVar("T")


def person_of(request: HttpRequest) -> Person:
    return cast("Person", request.user)


def actor_of(request: HttpRequest) -> Actor:
    return Actor.person(person_of(request), "admin")


def way_back(request: HttpRequest) -> str:
    """The page of this site that linked here, if it asked to be returned to."""
    asked = request.GET.get("next", "")
    return asked if url_has_allowed_host_and_scheme(asked, allowed_hosts=None) and asked.startswith("/") else ""


def some_of(names: list[str], most: int = 10) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def _naming_damage(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            with noticing_damage_among(visible_accounts(person_of(request))):
                response = view(request, *args, **kwargs)
                # A list reads its rows only as it is rendered.
                return response.render() if isinstance(response, TemplateResponse) else response
        except Damaged as damaged:
            return render(request, "damaged.html", {"message": damaged.message}, status=damaged.status)

    return guarded


class MemorySettings(admin.AdminSite):
    site_header = site_title = index_title = "Memory settings"

    def __init__(self) -> None:
        super().__init__()
        self.pages: list[Any] = []

    def add_page(self, page: T) -> T:
        """Register an AccountPage under its name."""
        self.pages.append(page)
        return page

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        return super().admin_view(once(_naming_damage(view)), cacheable)

    def get_urls(self) -> list[URLPattern | URLResolver]:
        own = [
            path(f"{page.name.replace('_', '-')}/", self.admin_view(page.as_view()), name=page.name)
            for page in self.pages
        ]
        return [*own, *super().get_urls()]

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        context = super().each_context(request)
        person = person_of(request)
        links = [*self._table_links(context["available_apps"]), *self._page_links(person)]
        return context | frame(request, list(visible_accounts(person)), links)

    def _table_links(self, apps: list[Any]) -> Iterator[menu.Link]:
        for table in (table for app in apps for table in app["models"]):
            model = table["model"]
            by_id = issubclass(model, Projection) and model is not AccountSettings
            yield menu.link(f"memory_{model._meta.model_name}_changelist", table["name"], by_id=by_id)
            if model is Import and table["add_url"]:
                yield menu.link("memory_import_add", table["name"])

    def _page_links(self, person: Person) -> Iterator[menu.Link]:
        for page in self.pages:
            if page.is_listed and (person.is_owner or not page.is_for_owners):
                yield menu.link(page.name, page.title, group=page.group, about=page.about)

    def has_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active

    @method_decorator(login_not_required)
    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """There is one sign-in page, and it is throttled."""
        return redirect_to_login(request.GET.get("next") or reverse("admin:index"))


site = MemorySettings()


def checked(form: forms.BaseForm, schema: type[S], data: dict[str, Any]) -> S | None:
    """Run the service's own schema, and show its complaint at the field that it names."""
    if form.errors:
        return None
    try:
        return schema.parse(data)
    except Invalid as problem:
        show(problem, form)
        return None


def _refused(form: Any, problem: Problem) -> Any:
    """The same kind of form, which also fails as the service did."""

    def full_clean(self: forms.BaseForm) -> None:
        form.full_clean(self)
        show(problem, self)

    return type(form.__name__, (form,), {"full_clean": full_clean})


class FactAdmin(admin.ModelAdmin[P]):
    """Subclasses say in `record` which service a save calls."""

    actions: Any = None
    list_filter: ClassVar[Any] = [("account", AccountFilter)]
    fixed_once_added: tuple[str, ...] = ("account",)
    can_add = can_change = True
    is_listed_by_account = True
    change_form_template = "admin/fact_form.html"

    def record(self, request: HttpRequest, row: P, form: Any) -> tuple[Account, str]:
        """Returns the account and the key of the row that the fact made."""
        raise NotImplementedError

    def accounts(self, request: HttpRequest) -> QuerySet[Account]:
        return visible_accounts(person_of(request))

    def page(self, request: HttpRequest, template: str, **context: Any) -> TemplateResponse:
        shared = self.admin_site.each_context(request) | {"opts": self.opts}
        return TemplateResponse(request, template, shared | context)

    def may_see(self, person: Person) -> bool:
        return True

    def may_edit(self, person: Person) -> bool:
        return person.may_edit

    def has_module_permission(self, request: HttpRequest) -> bool:
        return isinstance(request.user, Person) and self.may_see(request.user)

    def has_view_permission(self, request: HttpRequest, obj: P | None = None) -> bool:
        return self.may_see(person_of(request))

    def has_edit_permission(self, request: HttpRequest) -> bool:
        """An action that records anything asks for this, with permissions=["edit"]."""
        return self.may_edit(person_of(request))

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.can_add and self.has_edit_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: P | None = None) -> bool:
        return self.can_change and self.has_edit_permission(request)

    def has_delete_permission(self, request: HttpRequest, obj: P | None = None) -> bool:
        return False

    def get_queryset(self, request: HttpRequest) -> QuerySet[P]:
        return self._versions(request).filter(valid_to__isnull=True).order_by("account__name", "key")

    def get_readonly_fields(self, request: HttpRequest, obj: P | None = None) -> Any:
        return self.fixed_once_added if obj else ()

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        accounts = self.accounts(request)
        return super().formfield_for_foreignkey(db_field, request, queryset=accounts, empty_label=None, **kwargs)

    def changeform_view(self, request: HttpRequest, object_id: str | None = None, *args: Any, **kwargs: Any) -> Any:
        if object_id and (newer := self._newer_version(request, object_id)):
            address = reverse(f"admin:memory_{self.opts.model_name}_change", args=[newer.pk], query=request.GET)
            if request.method == "POST" and self.has_change_permission(request, newer):
                return self._edit_again(request, object_id, newer, address)
            return HttpResponseRedirect(address)
        try:
            return super().changeform_view(request, object_id, *args, **kwargs)
        except Problem as problem:
            if request.method == "POST" and "refusal" not in vars(request):
                # Nothing was saved. The form is shown again with what was typed, and the reason.
                vars(request)["refusal"] = problem
                return self.changeform_view(request, object_id, *args, **kwargs)
            messages.error(request, problem.message)
            return HttpResponseRedirect(request.get_full_path())

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """Django's own filter takes only an id."""
        if request.method == "GET" and "account" in request.GET and self.is_listed_by_account:
            account, query = linked_account(request, self.accounts(request)), request.GET.copy()
            if query.pop("account") != [""] and account:
                query["account__id__exact"] = str(account.pk)
            return HttpResponseRedirect(f"{request.path}?{query.urlencode()}")
        return super().changelist_view(request, extra_context)

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        form, refusal = super().get_form(request, *args, **kwargs), vars(request).get("refusal")
        if typed := vars(request).get("typed"):
            return stale.showing(form, typed)
        return _refused(form, refusal) if refusal else form

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        initial: dict[str, Any] = super().get_changeform_initial_data(request)
        if account := linked_account(request, self.accounts(request)):
            initial["account"] = account.pk
        return initial

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return CarryingList

    def response_add(self, request: HttpRequest, obj: P, post_url_continue: str | None = None) -> HttpResponse:
        response = super().response_add(request, obj, post_url_continue)
        return self._to_add_another(request, obj) or response

    def response_change(self, request: HttpRequest, obj: P) -> HttpResponse:
        response = super().response_change(request, obj)
        return self._to_add_another(request, obj) or response

    def response_post_save_add(self, request: HttpRequest, obj: P) -> HttpResponseRedirect:
        return self._after_saving(request, obj) or super().response_post_save_add(request, obj)

    def response_post_save_change(self, request: HttpRequest, obj: P) -> HttpResponseRedirect:
        return self._after_saving(request, obj) or super().response_post_save_change(request, obj)

    def response_action(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        self._warn_of_changed_rows(request)
        response, back = super().response_action(request, *args, **kwargs), way_back(request)
        return HttpResponseRedirect(back) if back and isinstance(response, HttpResponseRedirect) else response

    def save_model(self, request: HttpRequest, obj: P, form: Any, change: bool) -> None:
        account, key = self.record(request, obj, form)
        obj.pk = self.model.objects.current().get(account=account, key=key).pk
        obj.refresh_from_db()

    # The ledger is the history, and Your notes shows it. The admin's own would point at rows that have gone.
    def history_view(self, *args: Any, **kwargs: Any) -> HttpResponse:
        raise Http404

    def log_addition(self, *args: Any, **kwargs: Any) -> Any:
        return None

    log_change = log_addition

    def _to_add_another(self, request: HttpRequest, row: P) -> HttpResponseRedirect | None:
        """Django drops the account from the address, and the next form would open on the usual one."""
        if "_addanother" not in request.POST or not self.is_listed_by_account:
            return None
        query = request.GET.dict() | {"account": row.account.name}
        return HttpResponseRedirect(reverse(f"admin:memory_{self.opts.model_name}_add", query=query))

    def _after_saving(self, request: HttpRequest, row: P) -> HttpResponseRedirect | None:
        """Stay in the row's account. Django returns to the list that the form was opened from, if there was one."""
        back = way_back(request)
        if not back and self.is_listed_by_account and "_changelist_filters" not in request.GET:
            back = reverse(f"admin:memory_{self.opts.model_name}_changelist", query={"account": row.account.name})
        return HttpResponseRedirect(back) if back else None

    def _versions(self, request: HttpRequest) -> QuerySet[P]:
        return self.model.objects.filter(account__in=self.accounts(request)).select_related("account")

    def _warn_of_changed_rows(self, request: HttpRequest) -> None:
        """A new fact gives a record a new row, which drops it from a selection that was made before."""
        ticked = [pk for pk in request.POST.getlist("_selected_action") if pk.isdecimal() and len(pk) < 19]
        changed = self._versions(request).filter(pk__in=ticked, valid_to__isnull=False)
        if request.POST.get("select_across") != "1" and (keys := list(changed.values_list("key", flat=True))):
            rows = counted(len(keys), "selected row")
            messages.warning(request, f"Skipped {rows} that changed after the list was shown: {some_of(keys)}.")

    def _edit_again(self, request: HttpRequest, object_id: str, newer: P, address: str) -> Any:
        """Show the newer version with the person's own changes laid over it, so that a save undoes nobody else's."""
        old = self._versions(request).get(pk=object_id)
        form = self.get_form(request, newer, change=True)
        first_shown, sent = form(instance=old), form(request.POST, instance=old)
        changes = stale.what_changed(first_shown, form(instance=newer))
        advice = "What you typed is kept below. Check it, and press Save again."
        messages.error(request, " ".join([stale.NOT_SAVED, *changes, advice]))
        again = copy(request)
        again.method, again.resolver_match = "GET", resolve(address.partition("?")[0])
        vars(again)["typed"] = {name: sent[name].value() for name in stale.differing(sent, first_shown)}
        return super().changeform_view(again, str(newer.pk), address)

    def _newer_version(self, request: HttpRequest, object_id: str) -> P | None:
        if not (object_id.isdecimal() and len(object_id) < 19 and self.has_view_permission(request)):
            return None
        old = self._versions(request).filter(pk=object_id, valid_to__isnull=False).first()
        return old and self.get_queryset(request).get(account=old.account, key=old.key)
