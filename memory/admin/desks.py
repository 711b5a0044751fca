"""The desks: an owner makes and changes them, and an allowed risk manager may halt, resume and tighten."""

from typing import Any, ClassVar

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import URLPattern, path, reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views import View

from memory.accounts.accounts import visible_accounts
from memory.admin import stale
from memory.admin.base import actor_of, person_of, site
from memory.admin.currencies import CurrencyField
from memory.admin.numbers import NumberField, Unit, set_currency
from memory.admin.wording import show
from memory.amounts import plain
from memory.desks import halting, setup
from memory.desks.day import today_of
from memory.desks.desk import Desk, visible_desks
from memory.errors import Invalid, Problem
from memory.facts.actor import Right
from memory.models import DeskState


class DeskForm(forms.Form):
    """The service checks the values, so that the form and the command agree."""

    name = forms.CharField(help_text="Letters, digits, dots, dashes or underscores. It cannot be changed later.")
    accounts = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple,
        help_text="While the desk is halted, an account that joins is halted, and one that leaves is resumed.",
    )
    currency = CurrencyField(initial="USD", help_text="The desk's total and its limit are in this currency.")
    max_daily_loss = NumberField(
        Unit.MONEY,
        label="Daily loss limit",
        required=False,
        help_text="When the day's realised loss of all its accounts reaches this, they are halted within seconds. "
        "Decisions in those seconds still pass. Leave it empty for no limit.",
    )
    day_starts = forms.CharField(initial="00:00 UTC", help_text="A time and a zone, such as 17:00 America/Chicago.")
    reason = forms.CharField(required=False, help_text="It is recorded in the ledger of each of the desk's accounts.")
    revision = forms.IntegerField(widget=forms.HiddenInput, required=False)


class _DeskPage(View):
    http_method_names = ["get", "head", "post"]
    template: ClassVar[str]

    def show(self, title: str, status: int = 200, **context: Any) -> HttpResponse:
        may_oversee = actor_of(self.request).may(Right.OVERSEE)
        context |= {"title": title, "back": self.back, "may_oversee": may_oversee}
        return render(self.request, self.template, site.each_context(self.request) | context, status=status)

    def desk(self, name: str) -> Desk:
        for desk in visible_desks(person_of(self.request)):
            if desk.name == name.lower():
                return desk
        raise Http404

    def done(self, said: str) -> HttpResponse:
        messages.success(self.request, said)
        return HttpResponseRedirect(self.back or reverse("admin:desks"))

    def require(self, right: Right) -> None:
        if not actor_of(self.request).may(right):
            raise PermissionDenied

    @property
    def back(self) -> str:
        asked = self.request.GET.get("next", "")
        return asked if url_has_allowed_host_and_scheme(asked, allowed_hosts=None) and asked.startswith("/") else ""


class DeskList(_DeskPage):
    """With `desk` in its address, it shows that one alone."""

    template = "admin/desks.html"

    def get(self, request: HttpRequest, status: int = 200) -> HttpResponse:
        chosen = request.GET.get("desk")
        desks = [self.desk(chosen)] if chosen else visible_desks(person_of(request))
        return self.show("Desks", status, days=[today_of(desk) for desk in desks], chosen=chosen)

    def post(self, request: HttpRequest) -> HttpResponse:
        self.require(Right.OVERSEE)
        service = {"halt": halting.halt_desk, "resume": halting.resume_desk}.get(request.POST.get("do", ""))
        desk = self.desk(request.POST.get("desk", ""))
        try:
            if service is None:
                raise Invalid("Press Halt or Resume.")
            outcome = service(name=desk.name, actor=actor_of(request), reason=request.POST.get("reason", ""))
        except Problem as problem:
            messages.error(request, problem.message)
            return self.get(request, problem.status)
        for failure in outcome.failures:
            messages.error(request, failure)
        return HttpResponseRedirect(request.get_full_path()) if outcome.failures else self.done(outcome.said)


class DeskEditor(_DeskPage):
    """It adds a desk, or changes the one that `desk` in its address names."""

    template = "admin/desk_form.html"

    def get(self, request: HttpRequest) -> HttpResponse:
        desk = self._edited()
        return self._show(desk, self._form(desk, None))

    def post(self, request: HttpRequest) -> HttpResponse:
        desk = self._edited()
        form = self._form(desk, request.POST)
        if form.is_valid():
            try:
                return self.done(f"The desk {self._save(desk, dict(form.cleaned_data)).name} is saved.")
            except Problem as problem:
                if desk and form.cleaned_data["revision"] not in (None, self.desk(desk.name).revision):
                    return self._edit_again(self.desk(desk.name))
                show(problem, form)
        return self._show(desk, form)

    def _edited(self) -> Desk | None:
        name = self.request.GET.get("desk")
        self.require(Right.OVERSEE if name else Right.MANAGE)
        return self.desk(name) if name else None

    def _form(self, desk: Desk | None, data: Any) -> DeskForm:
        person, initial = person_of(self.request), {}
        if desk:
            limit = plain(desk.max_daily_loss) if desk.max_daily_loss else ""
            initial = setup.terms_of(desk) | {"max_daily_loss": limit, "revision": desk.revision}
        form = DeskForm(data, initial=initial)
        names = {account.name for account in visible_accounts(person)}.union(desk.account_names if desk else ())
        form.fields["accounts"].choices = [(name, name) for name in sorted(names)]  # type: ignore[attr-defined]
        if desk:
            del form.fields["name"]
        if not person.is_owner:
            del form.fields["accounts"], form.fields["currency"], form.fields["day_starts"]
        currency = form.data.get("currency", "") if person.is_owner else str(initial["currency"])
        set_currency(form, currency)
        return form

    def _edit_again(self, desk: Desk) -> HttpResponse:
        typed = self.request.POST.copy()
        typed["revision"] = str(desk.revision)
        form = self._form(desk, typed)
        stored = stale.what_is_stored(form, self._form(desk, None))
        form.add_error(None, " ".join([stale.NOT_SAVED, *stored, "Check what you typed, and press Save again."]))
        return self._show(desk, form)

    def _save(self, desk: Desk | None, given: dict[str, Any]) -> Desk:
        actor, revision = actor_of(self.request), given.pop("revision")
        if desk is None:
            return setup.add_desk(actor=actor, given=given)
        return setup.change_desk(name=desk.name, actor=actor, changes=given, revision=revision)

    def _show(self, desk: Desk | None, form: DeskForm) -> HttpResponse:
        return self.show(f"The desk {desk.name}" if desk else "Add a desk", desk=desk, form=form)


class DeskRemoval(_DeskPage):
    template = "admin/remove_desk.html"

    def get(self, request: HttpRequest) -> HttpResponse:
        self.require(Right.MANAGE)
        desk = self.desk(request.GET.get("desk", ""))
        return self.show(f"Remove the desk {desk.name}", desk=desk)

    def post(self, request: HttpRequest) -> HttpResponse:
        self.require(Right.MANAGE)
        desk = self.desk(request.GET.get("desk", ""))
        try:
            setup.remove_desk(name=desk.name, actor=actor_of(request), reason=request.POST.get("reason", ""))
        except Problem as problem:
            messages.error(request, problem.message)
            return self.get(request)
        return self.done(f"The desk {desk.name} is removed.")


@admin.register(DeskState, site=site)
class DeskAdmin(admin.ModelAdmin[DeskState]):
    """It puts the desks in the menu. Their pages are not Django's, because a desk is in no one row."""

    def get_urls(self) -> list[URLPattern]:
        pages = [
            ("", DeskList, "desks"),
            ("", DeskList, "memory_deskstate_changelist"),  # the menu asks for this name
            ("edit/", DeskEditor, "edit_desk"),
            ("remove/", DeskRemoval, "remove_desk"),
        ]
        return [path(route, self.admin_site.admin_view(page.as_view()), name=name) for route, page, name in pages]

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active

    def get_model_perms(self, request: HttpRequest) -> dict[str, bool]:
        return {"view": True}
