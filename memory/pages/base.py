"""What every page does: choose an account that the person may see, and answer GET only."""

from contextlib import suppress
from datetime import datetime
from functools import cached_property
from typing import Any, ClassVar, cast
from urllib.parse import quote, urlencode

from django.core.exceptions import BadRequest
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.cache import patch_vary_headers
from django.utils.text import get_text_list
from django.views import View
from django_htmx.http import HttpResponseClientRedirect

from audit import epochs, ledger
from memory.accounts.accounts import visible_accounts
from memory.accounts.names import DEFAULT_ACCOUNT
from memory.advice import for_browser
from memory.amounts import counted
from memory.errors import Invalid
from memory.facts.cache import Warming, waiting_at_most
from memory.facts.rows import Rows
from memory.inputs.past import AsOf
from memory.models import Account, Halt, Person, Trade
from memory.models.base import past
from memory.pages.not_yet import later_record
from memory.performance.restatements.listing import Restatements
from memory.replay.damage import Damaged, noticing_damage, noticing_damage_among
from memory.replay.integrity import Integrity
from memory.risk.halts import standing_in
from memory.selection.past import as_it_stood
from memory.words import Mode

GLIMPSE = 10
PATIENCE = 1  # seconds


class Page(View):
    """The template is pages/<name>.html. It includes pages/<name>_results.html, which htmx fetches alone."""

    http_method_names = ["get", "head"]
    name: ClassVar[str]
    tab: ClassVar[str] = ""  # the one that it belongs under, if it is none itself
    swaps: ClassVar[bool] = False
    is_a_file: ClassVar[bool] = False
    has_past: ClassVar[bool] = True
    waits_for_caches: ClassVar[bool] = True  # after a start. One that has much to show without them does not

    def content(self) -> dict[str, Any]:
        raise NotImplementedError

    def controls(self) -> dict[str, Any]:
        """What the page needs around its results."""
        return {}

    def asked(self) -> dict[str, Any]:
        """What the page shows of its address, even when that is not valid."""
        return {}

    def mode(self) -> str:
        mode = self.request.GET.get("mode", "").lower() or Mode.LIVE
        if mode not in Mode.values:
            raise Invalid(f"mode must be one of {', '.join(Mode.values)}.")
        return mode

    @cached_property
    def _visible(self) -> QuerySet[Account]:
        return visible_accounts(cast("Person", self.request.user))

    @cached_property
    def accounts(self) -> list[Account]:
        return Account.with_settings(self._visible.select_related("log"))

    @cached_property
    def account(self) -> Account:
        if named := self.kwargs.get("account") or self.request.GET.get("account"):
            # An account that is not theirs and one that does not exist look the same.
            chosen = next((account for account in self.accounts if account.name == named.lower()), None)
        else:
            chosen = _preferred(self.accounts)
        if chosen is None:
            raise Http404
        return chosen

    @property
    def here(self) -> str:
        """What a link to another page has to carry."""
        view = past.get()
        return urlencode({"account": self.account.name} | ({"as_of": view.asked} if view else {}))

    @cached_property
    def halts(self) -> list[Halt]:
        return standing_in([self.account]) if Rows.as_of(self.account, None).has_stored(Halt) else []

    def get(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        try:
            with noticing_damage_among(self._visible):
                return self._get(request)
        except Damaged as damaged:
            # Every page's frame reads each account's settings, so damage there leaves only a bare page.
            return render(request, "damaged.html", {"message": damaged.message}, status=damaged.status)

    def _get(self, request: HttpRequest) -> HttpResponseBase:
        if not self.accounts and not self.kwargs and "account" not in request.GET:
            return render(request, "pages/no_account.html")
        if "as_of_local" in request.GET:
            return redirect(self._with_zone())
        try:
            as_of = AsOf.parse({"as_of": request.GET.get("as_of") if self.has_past else None}).as_of
        except Invalid as problem:
            raise BadRequest(problem.message) from None
        try:
            with noticing_damage(self.account):
                response = self._as_of(as_of)
        except Damaged:
            response = self._in_its_place("damaged")
        patch_vary_headers(response, ["HX-Request"])
        return response

    def _as_of(self, as_of: Any) -> HttpResponseBase:
        with as_it_stood(self.account, as_of) as self.account, timezone.override(self.account.settings.zone):
            try:
                with waiting_at_most(PATIENCE if self.waits_for_caches else 0):
                    return self._found_or_not_yet()
            except Warming:
                return self.while_warming()

    def while_warming(self) -> HttpResponseBase:
        return self._in_its_place("warming")

    def _found_or_not_yet(self) -> HttpResponseBase:
        if self.is_a_file and self.account.is_half_written:
            # A file has no place for the notice that pages carry.
            about = {"title": "The download failed", "message": "The sample is only half written. Try again shortly."}
            return render(self.request, "error.html", about, status=409)
        try:
            return self.respond()
        except Http404:
            view = past.get()
            later = later_record(self.account, view.index, self.kwargs, self.request.GET) if view else None
            if later is None:
                raise
        return render(
            self.request, "pages/not_yet.html", self._place() | self._header() | self._banner() | later, status=404
        )

    def respond(self) -> HttpResponseBase:
        context, status = self._place() | self.asked(), 200
        try:
            context |= self.content()
        except Invalid as problem:
            context, status = context | {"problem": for_browser(problem.message)}, 400
        if self.swaps and self.request.headers.get("HX-Target") == "results":
            if "X-Failure-Shown" not in self.request.headers and Integrity.of(self.account).fault:
                # The page around these results was loaded before the failure, and still says "verified".
                return HttpResponseClientRedirect(self.request.get_full_path())
            context["results_template"] = f"pages/{self.name}_results.html"
            return render(self.request, "pages/swap.html", context, status=status)
        context |= self._header() | self._banner() | self.controls()
        return render(self.request, f"pages/{self.name}.html", context, status=status)

    def _place(self) -> dict[str, Any]:
        view = past.get()
        mode = self.request.GET.get("mode", "").lower()
        return {
            "account": self.account,
            "tab": self.tab or self.name,
            "has_past": self.has_past,
            "query": self.request.GET,
            "here": self.here,
            "tab_mode": mode if mode in Mode.values else "",  # the mode that the five tabs keep
            "past": view,
            # A day ends at another time in each account's zone, so a link to another account names the moment.
            "moment": view.moment.isoformat() if view else "",
        }

    def _header(self) -> dict[str, Any]:
        return {
            "accounts": self.accounts,
            "halts": self.halts,
            "verification": Integrity.of(self.account),
            "epoch": ledger.last_of_kind(self.account.log_id, epochs.KIND),
        }

    def _banner(self) -> dict[str, Any]:
        if not (view := past.get()):
            return {}
        restated = Restatements(self.account, view)
        return {"restated": restated[:GLIMPSE], "restated_count": len(restated), "of_each": _counted(restated)}

    def _in_its_place(self, name: str, **shown: Any) -> HttpResponseBase:
        if self.request.headers.get("HX-Request"):
            return HttpResponseClientRedirect(self.request.get_full_path())
        return render(self.request, f"pages/{name}.html", self._place() | self._header() | {"past": None} | shown)

    def _with_zone(self) -> str:
        """A browser's time field has no zone. The person means the account's."""
        query = self.request.GET.copy()
        query["as_of"] = given = query.pop("as_of_local")[-1]
        with suppress(ValueError):
            query["as_of"] = datetime.fromisoformat(given).replace(tzinfo=self.account.settings.zone).isoformat()
        return f"{quote(self.request.path)}?{query.urlencode()}"


def _counted(restated: Restatements) -> str:
    """Such as "1 setting and 2 trades"."""
    counts = [(count, "cash movement" if name == "cash" else name) for name, count in restated.counts.items()]
    return str(get_text_list([counted(count, name) for count, name in counts if count], "and"))


def _preferred(accounts: list[Account]) -> Account | None:
    """Open on something to look at, and on one's own trades before the sample."""
    in_order = sorted(accounts, key=lambda account: (account.settings.sample, account.name != DEFAULT_ACCOUNT))
    traded = (account for account in in_order if Rows.as_of(account, None).has_begun(Trade, -1))
    return next(traded, in_order[0] if in_order else None)
