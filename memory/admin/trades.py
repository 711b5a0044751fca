"""Trades cannot be edited. A person can select many, and add hindsight or an attestation to them."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.contrib import admin, messages
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from memory.admin.base import FactAdmin, actor_of, checked, site, some_of
from memory.admin.fields import NamesField, filled_in
from memory.admin.numbers import NumberField, Unit
from memory.admin.wording import show
from memory.amounts import counted, money
from memory.errors import Problem
from memory.journal.requests import Annotation
from memory.models import Account, Trade
from memory.recording.hindsight import annotate_all, attest
from memory.words import Mode, Origin

MOST_SHOWN = 10


class AnnotationForm(forms.Form):
    strategy = forms.CharField(required=False)
    stop = NumberField(Unit.PRICE, label="Initial stop", required=False, help_text="A price. It gives the trades an R.")
    distance = NumberField(
        Unit.PRICE,
        label="Or its distance",
        required=False,
        help_text="In price, from each trade's own entry: below a long and above a short.",
    )
    tags = NamesField(label="Add tags", help_text="With commas between them.")
    remove_tags = NamesField()
    reasoning = forms.CharField(required=False, widget=forms.Textarea({"rows": 4, "class": "vLargeTextField"}))

    def clean(self) -> None:
        self.given = filled_in(self.cleaned_data, self.fields.keys() - {"distance"})
        distance = self.cleaned_data.get("distance")
        if distance is not None and (distance <= 0 or "stop" in self.given):
            self.add_error("distance", "Give a stop or a distance above 0, and not both.")
        elif not (self.errors or self.given or distance):
            self.add_error(None, "Fill in at least one field.")
        checked(self, Annotation, self.given | {"trade_id": "any"})

    def lacks_entry(self, trade: Trade) -> bool:
        """Say whether a distance was given that cannot be measured on this trade."""
        return bool(self.cleaned_data["distance"]) and trade.entry_price is None

    def annotations(self, trades: list[Trade]) -> Iterator[Annotation]:
        for trade in trades:
            if self.lacks_entry(trade) and not self.given:
                continue
            given, distance = self.given | {"trade_id": trade.key}, self.cleaned_data["distance"]
            if distance and trade.entry_price is not None:
                given["stop"] = trade.entry_price + (-distance if trade.direction == "long" else distance)
            try:
                yield Annotation.parse(given)
            except Problem as problem:
                raise problem.within(trade.key) from None


@admin.register(Trade, site=site)
class TradeAdmin(FactAdmin[Trade]):
    list_display = [
        "trade",
        "account",
        "time",
        "symbol",
        "direction",
        "net",
        "strategy",
        "tag_list",
        "origin",
        "link_form",
        "comment",
    ]
    list_display_links = None
    list_filter = [*FactAdmin.list_filter, "mode", "domain", "origin", "symbol"]
    search_fields = ["key", "symbol", "strategy", "comment", "tag_keys"]
    search_help_text = (
        "Select trades, then choose an action. Search by id, symbol, strategy, tag or the broker's comment."
    )
    actions = ["annotate", "attest_as_manual"]
    can_add = can_change = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Trade]:
        return super().get_queryset(request).filter(status__in=Trade.COUNTED).order_by("-at", "key")

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect(self.get_object(request, object_id) or "admin:memory_trade_changelist")

    @admin.display(ordering="key")
    def trade(self, row: Trade) -> SafeString:
        link = format_html('<a href="{}">{}</a>', row.get_absolute_url(), row.key)
        # The list holds every mode, so a trade that is not live says so.
        return (
            link if row.mode == Mode.LIVE else format_html('{} <span class="tag">{}</span>', link, Mode(row.mode).label)
        )

    @admin.display(ordering="at", description="Time (UTC)")
    def time(self, row: Trade) -> str:
        return f"{row.at:%Y-%m-%d %H:%M}"

    def net(self, row: Trade) -> str | None:
        return None if row.net_pnl is None else f"{money(row.net_pnl, signed=True)} {row.currency}"

    @admin.display(description="Link")
    def link_form(self, row: Trade) -> SafeString:
        query = urlencode({"account": row.account.name, "trade": row.key})
        label = row.link["trade_id"] if row.link else "Link…"
        return format_html('<a href="{}?{}">{}</a>', reverse("admin:link_trade"), query, label)

    @admin.display(description="Tags")
    def tag_list(self, row: Trade) -> str:
        return ", ".join(row.tags)

    @admin.action(description="Annotate the selected trades", permissions=["edit"])
    def annotate(self, request: HttpRequest, queryset: QuerySet[Trade]) -> HttpResponse | None:
        form = AnnotationForm(request.POST if "apply" in request.POST else None)
        about = "What you add is marked as hindsight. Empty fields change nothing."
        if not form.is_valid() or self._has_moved(request, queryset):
            return self._ask(request, queryset, "Annotate", about, form)
        total, warnings = queryset.count(), []
        no_stop = [trade.key for trade in queryset if form.lacks_entry(trade)]
        try:
            with transaction.atomic():
                for account, trades in _by_account(queryset):
                    warnings += annotate_all(
                        account=account, actor=actor_of(request), requests=form.annotations(trades)
                    )
        except Problem as problem:
            show(problem, form)
            return self._ask(request, queryset, "Annotate", about, form)
        self.message_user(request, f"Annotated: {total - len(no_stop):,} of {total:,}.")
        if no_stop:
            skipped = f"Skipped {'the stop of ' if form.given else ''}{counted(len(no_stop), 'trade')}"
            rest = " The rest of what you gave was added to them." if form.given else ""
            why = "with no entry price to measure the distance from"
            self.message_user(request, f"{skipped} {why}: {some_of(no_stop)}.{rest}", messages.WARNING)
        self._warn(request, warnings)
        return None

    @admin.action(description="Attest that the selected trades were placed by hand", permissions=["edit"])
    def attest_as_manual(self, request: HttpRequest, queryset: QuerySet[Trade]) -> HttpResponse | None:
        if "apply" not in request.POST or self._has_moved(request, queryset):
            about = "The ledger will say that you vouch for these. A trade with an AI marker stays automated."
            return self._ask(request, queryset, "Attest", about, None)
        ruled = []
        manual = list(queryset.filter(origin=Origin.MANUAL).values_list("key", flat=True))
        with transaction.atomic():
            for account, trades in _by_account(queryset):
                ruled += attest(account=account, actor=actor_of(request), trade_ids=[trade.key for trade in trades])
        self.message_user(
            request, f"Manual now: {sum(trade.origin == Origin.MANUAL for trade in ruled)} of {len(ruled)}."
        )
        if manual:
            self.message_user(request, f"Skipped, as manual already: {some_of(manual)}.", messages.INFO)
        self._warn(
            request, [f"Skipped {trade.key}: {trade.origin_reason}" for trade in ruled if trade.origin != Origin.MANUAL]
        )
        return None

    def _has_moved(self, request: HttpRequest, queryset: QuerySet[Trade]) -> bool:
        """A new fact gives a trade a new row, which drops it from the selection."""
        has_moved = request.POST.get("expected", "") not in ("", str(queryset.count()))
        if has_moved:
            self.message_user(request, "Some of the trades changed meanwhile. Check the selection.", messages.WARNING)
        return has_moved

    def _ask(self, request: HttpRequest, queryset: QuerySet[Trade], verb: str, about: str, form: Any) -> HttpResponse:
        carried = [
            (name, value)
            for name in ("action", "select_across", "_selected_action")
            for value in request.POST.getlist(name)
        ]
        count = queryset.count()
        title = f"{verb} {count:,} trade{'' if count == 1 else 's'}"
        selected = {"trades": queryset[:MOST_SHOWN], "count": count, "carried": carried}
        return self.page(request, "admin/trade_action.html", title=title, verb=verb, about=about, form=form, **selected)

    def _warn(self, request: HttpRequest, warnings: list[str]) -> None:
        more = [f"And {len(warnings) - MOST_SHOWN} more."] if len(warnings) > MOST_SHOWN else []
        for warning in warnings[:MOST_SHOWN] + more:
            self.message_user(request, warning, messages.WARNING)


def _by_account(trades: QuerySet[Trade]) -> list[tuple[Account, list[Trade]]]:
    """In one order, so that two people's edits take the accounts' locks without a deadlock."""
    return [
        (account, list(own)) for account, own in groupby(trades.order_by("account_id", "key"), attrgetter("account"))
    ]
