"""A page of Memory settings that is about one account and no one table. Its buttons each call one service."""

from typing import Any, ClassVar
from urllib.parse import urlencode

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Page, Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import render
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.views import View

from memory.accounts.accounts import visible_accounts
from memory.admin.base import actor_of, person_of, site
from memory.admin.linked_account import linked_account
from memory.admin.menu import OTHER
from memory.admin.numbers import adopt_numbers
from memory.admin.wording import labels_of, with_labels
from memory.errors import Invalid, Problem
from memory.facts.actor import Right
from memory.inputs.strict_json import text_fault

PAGE_SIZE = 25


class AccountPage(View):
    """Its template is admin/<name>.html. Anyone who sees the account may read it."""

    http_method_names = ["get", "head", "post"]
    name: ClassVar[str]
    title: str
    is_listed: ClassVar[bool] = True  # in the menu; the others are reached from a trade or a list
    is_for_owners: ClassVar[bool] = False  # nobody else has it in the menu
    group: ClassVar[str] = OTHER  # its heading in the menu, unless menu.py places it
    about: ClassVar[str] = ""  # its line in the menu, likewise
    right: ClassVar[Right | None] = Right.EDIT  # whoever lacks it may not post

    def content(self) -> dict[str, Any]:
        raise NotImplementedError

    def act(self) -> str | None:
        """Do what was posted and say what was done, or return None to show the page again if nothing was.

        An empty text reloads this page, for an act whose result is on it.
        """
        raise PermissionDenied

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        self.accounts = list(visible_accounts(person_of(request)))
        if (account := linked_account(request, self.accounts)) is None:
            raise Http404
        self.account = account
        with timezone.override(self.account.settings.zone):
            return super().dispatch(request, *args, **kwargs)

    def get(self, request: HttpRequest) -> HttpResponse:
        try:
            context, status = self.content(), 200
        except Problem as problem:
            context, status = {"problem": with_labels(problem.message)}, problem.status
        context |= {
            "title": self.title,
            "account": self.account,
            "is_in_account_zone": True,
            "here": urlencode({"account": self.account.name}),
            "back": self.back,
        }
        return render(request, f"admin/{self.name}.html", site.each_context(request) | context, status=status)

    def post(self, request: HttpRequest) -> HttpResponse:
        if self.right and not actor_of(request).may(self.right):
            raise PermissionDenied
        form = None
        try:
            if form := getattr(self, "form", None):
                adopt_numbers(form, self.account.settings.currency)
            done = self.act()
        except Problem as problem:
            messages.error(request, with_labels(problem.message, labels_of(form) if form else None))
            done = None
        if done is None:
            return self.get(request)
        if not done:
            return HttpResponseRedirect(request.get_full_path())
        messages.success(request, done)
        return HttpResponseRedirect(self.back or self.afterwards())

    def afterwards(self) -> str:
        return self.request.get_full_path()

    @property
    def back(self) -> str:
        """The page of this site that linked here, if it asked to be returned to."""
        asked = self.request.GET.get("next", "")
        return asked if url_has_allowed_host_and_scheme(asked, allowed_hosts=None) and asked.startswith("/") else ""

    @property
    def by(self) -> dict[str, Any]:
        return {"account": self.account, "actor": actor_of(self.request)}

    def sent(self, name: str) -> str:
        """Return a text from the form, or else from the address."""
        return _sound(name, self.request.POST.get(name, self.request.GET.get(name, "")))

    def sent_list(self, name: str) -> list[str]:
        return [_sound(name, text) for text in self.request.POST.getlist(name)]

    def paged(self, rows: Any, parameter: str = "page") -> "Page[Any]":
        return Paginator(rows, PAGE_SIZE).get_page(self.request.GET.get(parameter))


def _sound(name: str, text: str) -> str:
    if fault := text_fault(text.strip()):
        raise Invalid(f"{name} {fault}.")
    return text.strip()
