from contextlib import suppress
from datetime import datetime
from typing import Any
from uuid import uuid4

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db import connection
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path, reverse

from audit import clock
from memory.accounts import accounts, tokens
from memory.accounts.token_uses import last_use
from memory.admin import agent_setup, shown_once
from memory.admin.base import FactAdmin, P, actor_of, checked, site, some_of
from memory.admin.currencies import CurrencyField, currency_code
from memory.admin.fields import RowsField, filled_in
from memory.admin.numbers import NumberField, Unit, set_currency
from memory.amounts import plain
from memory.errors import Invalid
from memory.models import Account, AccountSettings, Person, Token
from memory.words import Role, TokenKind


class OwnersAdmin(FactAdmin[P]):
    def may_see(self, person: Person) -> bool:
        return person.is_owner

    may_edit = may_see

    def accounts(self, request: HttpRequest) -> QuerySet[Account]:
        """Archived ones too, or nobody could bring one back."""
        return Account.objects.all()


class AccountForm(forms.ModelForm[AccountSettings]):
    known_as = {
        "multipliers": ("contracts", "The units or point value"),
        "settlements": ("contracts", "The currency"),
        "aliases": ("proxies", "The alias"),
    }

    name = forms.CharField(help_text="Letters, digits, dots, dashes or underscores. It cannot be changed later.")
    currency = CurrencyField(initial="USD", help_text="Of the outcomes that agents report, and of its limits.")
    starting_balance = NumberField(
        Unit.MONEY,
        required=False,
        help_text="Equity before the first recorded trade or deposit. Percent drawdown and risk need it.",
    )
    timezone = forms.CharField(
        label="Time zone", initial="UTC", help_text="Where its days begin: Europe/London, +08:00 or broker."
    )
    contracts = RowsField(
        "Symbol",
        {"units": "Units in one lot, or point value", "currency": "Settles in"},
        numbers=["units"],
        label="Contracts",
        help_text="These outrank a file's, an agent's and the catalogue's. A root such as MES covers every month.",
    )
    proxies = RowsField(
        "Symbol", {"other": "Uses the candles of"}, label="Aliases", help_text="Brokers' usual suffixes need none."
    )
    members = forms.ModelMultipleChoiceField(
        Person.objects.filter(role=Role.TRADER),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="The traders who see it. Owners and risk managers see every account.",
    )

    class Meta:
        labels = {"dollar_coins_apart": "Keep stablecoins apart from dollars"}
        help_texts = {
            "default_market": "For decisions that name none.",
            "archived": "Hides it from every page and refuses its tokens. Its ledger stays.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        set_currency(self, self.data.get("currency", ""))
        if self.instance.pk:
            self.fields["name"].disabled = True
            balance = self.instance.starting_balance
            self.initial = {
                **self.initial,
                "name": self.instance.account.name,
                "starting_balance": "" if balance is None else plain(balance),
                "contracts": _contracts(self.instance),
                "proxies": {symbol: {"other": other} for symbol, other in self.instance.aliases.items()},
                "members": accounts.members(self.instance.account),
            }

    def clean_contracts(self) -> dict[str, dict[str, str]]:
        contracts: dict[str, dict[str, str]] = self.cleaned_data["contracts"]
        for cells in contracts.values():
            if "currency" in cells:
                cells["currency"] = currency_code(cells["currency"], list(self.instance.settlements.values()))
        return contracts

    def clean(self) -> None:
        data = self.cleaned_data
        given = filled_in(data, accounts.NewAccount.model_fields)
        contracts = data.get("contracts", {}).items()
        given["settlements"] = {symbol: cells["currency"] for symbol, cells in contracts if cells.get("currency")}
        # A row with neither is a mistake, which the empty multiplier reports.
        sized = [(symbol, cells) for symbol, cells in contracts if cells.get("units") or not cells.get("currency")]
        multipliers = {symbol: cells.get("units", "") for symbol, cells in sized}
        given["aliases"] = {symbol: cells.get("other", "") for symbol, cells in data.get("proxies", {}).items()}
        self.settings = checked(self, accounts.NewAccount, given | {"multipliers": multipliers})
        if self.settings and not self.instance.pk and Account.objects.filter(name=self.settings.name).exists():
            self.add_error("name", "An account with this name already exists.")

    def _post_clean(self) -> None:
        """The row is never saved, so unchecked text is not copied onto it."""


def _contracts(settings: AccountSettings) -> dict[str, dict[str, str]]:
    return {
        symbol: {"units": settings.multipliers.get(symbol, ""), "currency": settings.settlements.get(symbol, "")}
        for symbol in settings.multipliers | settings.settlements
    }


@admin.register(AccountSettings, site=site)
class AccountAdmin(OwnersAdmin[AccountSettings]):
    form = AccountForm
    fields = [
        "name",
        "currency",
        "starting_balance",
        "timezone",
        "default_market",
        "contracts",
        "dollar_coins_apart",
        "proxies",
        "members",
        "archived",
    ]
    fixed_once_added = ()
    list_display = ["__str__", "currency", "timezone", "sample", "archived"]
    list_filter = ["archived"]
    is_listed_by_account = False

    def record(self, request: HttpRequest, row: AccountSettings, form: Any) -> tuple[Account, str]:
        actor = actor_of(request)
        if row.pk:
            account = row.account
            accounts.configure_account(account=account, actor=actor, changes=form.settings.model_dump(exclude={"name"}))
        else:
            account = accounts.create_account(actor=actor, new=form.settings)
        for person in form.fields["members"].queryset:
            accounts.set_membership(
                account=account, actor=actor, person=person, active=person in form.cleaned_data["members"]
            )
        return account, AccountSettings.KEY


class TokenForm(forms.ModelForm[Token]):
    expires = forms.DateField(
        required=False,
        widget=forms.DateInput({"type": "date"}),
        help_text="The last day on which it works, in the account's time zone. Leave it empty for no end.",
    )
    request_key = forms.UUIDField(required=False, widget=forms.HiddenInput, initial=uuid4)

    class Meta:
        widgets = {"agent": forms.TextInput()}
        help_texts = {
            "agent": "The name that its decisions are recorded under.",
            "kind": "A bot runs unattended, and all that it records is marked as automated. An assistant is an agent "
            "that a person talks to. A feed relays a broker. A reader only reads. A hook is an address that takes "
            "alerts from TradingView or Freqtrade, and marks them as automated. A monitor reads only the server's "
            "metrics, which name every account and show how it is running.",
        }

    def clean(self) -> None:
        data = self.cleaned_data
        self.new = checked(self, tokens.NewToken, {name: data.get(name) for name in ("agent", "kind", "expires")})
        if self.new:
            try:
                tokens.expiry_of(self.new.expires, data["account"].settings.zone, clock.now())
            except Invalid:
                self.add_error("expires", "This day has passed.")


@admin.register(Token, site=site)
class TokenAdmin(OwnersAdmin[Token]):
    form = TokenForm
    fields = ["account", "agent", "kind", "expires", "request_key"]
    list_display = ["__str__", "account", "kind", "state", "created_at", "last_used_at", "expires_at", "revoked_at"]
    actions = ["revoke"]
    can_change = False

    def get_urls(self) -> list[URLPattern]:
        return [path("new/", self.admin_site.admin_view(self.show_new), name="new_token"), *super().get_urls()]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Token]:
        return super().get_queryset(request).annotate(last_used_at=last_use())

    @admin.display(description="Last used at", ordering="last_used_at")
    def last_used_at(self, token: Any) -> datetime | None:
        at: datetime | None = token.last_used_at
        return at

    @admin.display
    def state(self, token: Token) -> str:
        if token.revoked_at:
            return "Revoked"
        return "Expired" if token.expires_at and token.expires_at <= clock.now() else "Active"

    @admin.action(description="Revoke the selected tokens", permissions=["edit"])
    def revoke(self, request: HttpRequest, queryset: QuerySet[Token]) -> None:
        selected = list(queryset)
        for token in selected:
            tokens.revoke_tokens(account=token.account, actor=actor_of(request), which=token.key)
        skipped = [str(token) for token in selected if token.revoked_at]
        self.message_user(request, f"Revoked: {len(selected) - len(skipped):,} of {len(selected):,}.")
        if skipped:
            self.message_user(request, f"Skipped, as revoked already: {some_of(skipped)}.", messages.WARNING)

    def record(self, request: HttpRequest, row: Token, form: Any) -> tuple[Account, str]:
        token_id = tokens.id_for(str(form.cleaned_data["request_key"] or uuid4()), row.account, form.new)
        with suppress(tokens.AlreadyIssued):  # a form that is sent twice leads to the same token
            token = tokens.create_token(account=row.account, actor=actor_of(request), new=form.new, token_id=token_id)
            shown_once.keep(request, token_id, {"secret": token})
            request.session.save()  # with the token, or the repeat could reach its page before the secret does
        return row.account, token_id

    def response_add(self, request: HttpRequest, obj: Token, post_url_continue: str | None = None) -> HttpResponse:
        return redirect(reverse("admin:new_token", query={"id": obj.key, "account": obj.account.name}))

    def show_new(self, request: HttpRequest) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        token = get_object_or_404(self.get_queryset(request), key=request.GET.get("id", ""))
        hooks = request.build_absolute_uri(reverse("hooks")) if token.kind == TokenKind.HOOK else ""
        shown = shown_once.take(request, token.key)
        if token.kind == TokenKind.MONITOR:
            shown["metrics"] = request.build_absolute_uri(reverse("metrics"))
        elif shown and not hooks:
            shown["mcp"] = agent_setup.mcp_configuration(token)
            shown["curl"] = agent_setup.curl_example(request.build_absolute_uri("/"), shown["secret"])
        context = {"token": token, "hooks": hooks, "is_on_postgres": connection.vendor == "postgresql"}
        return self.page(request, "admin/token_created.html", title="Your new token", **context, **shown)
