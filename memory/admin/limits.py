from collections.abc import Callable, Iterable
from typing import Any, ClassVar

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest
from django.utils.html import escape, format_html_join
from django.utils.safestring import SafeString

from memory.admin.base import FactAdmin, actor_of, checked, site
from memory.admin.fields import NamesField, RowsField, SuggestingInput, filled_in
from memory.admin.numbers import NumberField, set_currency, unit_of
from memory.errors import quoted
from memory.models import Account, LimitSet, Person
from memory.risk import names
from memory.risk.facts import scope_key
from memory.risk.idle_limits import limit_warnings
from memory.risk.limits import Limits, Scope, set_limits
from memory.risk.wording import NAMES, rules
from memory.words import DrawdownFrom

MOST_SUGGESTED = 500
MOST_IN_HELP = 20

_GROUPS = {
    "One trade": ["max_lot_size", "max_notional", "risk_per_trade_percent", "require_stop"],
    "Open trades": ["max_open_trades", "max_open_risk_percent", "count_open_risk"],
    "The day": ["max_daily_loss", "max_daily_loss_percent", "day_starts"],
    "Drawdown": ["max_drawdown", "max_drawdown_percent", "drawdown_from", "drawdown_stops_at"],
    "Sessions": ["allowed_sessions", "session_constraints"],
    "Strategies": ["restricted_strategies", "strategy_constraints"],
}
_KNOWN: dict[str, Callable[[Account], list[str]]] = {
    "agent": names.known_agents,
    "symbol": names.known_symbols,
    "allowed_sessions": names.known_sessions,
    "session_constraints": names.known_sessions,
    "restricted_strategies": names.known_strategies,
    "strategy_constraints": names.known_strategies,
}


def _number(name: str, help_text: str) -> forms.Field:
    widget = forms.TextInput({"inputmode": "decimal", "size": 10})
    return NumberField(unit_of(name), label=NAMES[name], required=False, widget=widget, help_text=help_text)


def _tick(name: str, help_text: str) -> forms.Field:
    return forms.BooleanField(label=NAMES[name], required=False, help_text=help_text)


def _table(name: str, subject: str, columns: list[str], help_text: str) -> forms.Field:
    headings = {column: NAMES[column] for column in columns}
    return RowsField(subject, headings, numbers=columns, label=NAMES[name], help_text=help_text)


class LimitSetForm(forms.ModelForm[LimitSet]):
    accounts: Iterable[Account] = ()  # whose names a new set is offered

    max_lot_size = _number("max_lot_size", "In lots, shares, contracts or coins, as the trade is sized.")
    max_notional = _number("max_notional", "What one trade is worth, in the account's currency.")
    risk_per_trade_percent = _number(
        "risk_per_trade_percent",
        "Percent of equity lost at the stop. It needs a stop, and a starting balance or a deposit.",
    )
    require_stop = _tick("require_stop", "A decision without a stop is refused.")
    max_open_trades = _number("max_open_trades", "At one time.")
    max_open_risk_percent = _number(
        "max_open_risk_percent", "Percent of equity that all open trades together would lose at their stops."
    )
    count_open_risk = _tick(
        "count_open_risk",
        "What open trades would lose at their stops, and the decision's own risk, count against the daily loss and "
        "drawdown limits.",
    )
    max_daily_loss = _number(
        "max_daily_loss", "In the account's currency. Once it is reached, the day's decisions are refused."
    )
    max_daily_loss_percent = _number("max_daily_loss_percent", "Percent of the day's opening equity.")
    day_starts = forms.CharField(
        label=NAMES["day_starts"],
        required=False,
        help_text="Such as 17:00 America/Chicago. Empty means midnight in the account's time zone.",
    )
    max_drawdown = _number("max_drawdown", "How far the balance may fall, in the account's currency.")
    max_drawdown_percent = _number("max_drawdown_percent", "The same, in percent of the balance that it counts from.")
    drawdown_from = forms.ChoiceField(
        label=NAMES["drawdown_from"],
        required=False,
        choices=[("", "The default: the peak"), *DrawdownFrom.choices],
        help_text="From the starting balance the floor is fixed. From the others it trails your gains.",
    )
    drawdown_stops_at = _number("drawdown_stops_at", "The balance at which a trailing floor stops rising.")
    allowed_sessions = NamesField(help_text="With commas between them. Empty allows them all.")
    restricted_strategies = NamesField(help_text="Strategies that may not be traded, with commas between them.")
    session_constraints = _table(
        "session_constraints",
        "Session",
        ["max_lot_size", "max_trades_per_session", "size_multiple"],
        "asian, london, newyork or your own.",
    )
    strategy_constraints = _table(
        "strategy_constraints",
        "Strategy",
        ["max_lot_size", "min_confidence", "size_multiple"],
        "Confidence is 0.7 or 70%. A multiple, from 1 to 2, widens the limits under One trade. Save for more rows.",
    )

    class Meta:
        widgets = {
            "agent": SuggestingInput(),
            "symbol": SuggestingInput(),
            "reason": forms.Textarea({"rows": 2, "class": "vLargeTextField"}),
        }
        help_texts = {
            "agent": "Empty means every agent.",
            "symbol": "Empty means every symbol.",
            "reason": "Why you make this change. Agents see it, and it stays in the history.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial.update(Limits.parse(self.instance.limits or {}).stored(), reason="")
        if self.instance.reason and "reason" in self.fields:
            self.fields["reason"].help_text += f" The last was {escape(quoted(self.instance.reason))}."
        chosen = [one for one in self.accounts if str(one.pk) == self.data.get("account")]
        for account in [self.instance.account] if self.instance.pk else chosen:
            set_currency(self, account.settings.currency)
        for name in _KNOWN.keys() & self.fields.keys():
            self._offer(self.fields[name], _KNOWN[name])

    def _offer(self, field: Any, known_in: Callable[[Account], list[str]]) -> None:
        accounts = [self.instance.account] if self.instance.pk else self.accounts
        known = sorted({name for account in accounts for name in known_in(account)}, key=str.casefold)
        if not isinstance(field, NamesField):
            field.widget.suggestions = known[:MOST_SUGGESTED]
        elif known:  # a browser can suggest only a field's whole value, and this one holds several
            more = f", and {len(known) - MOST_IN_HELP:,} more" if len(known) > MOST_IN_HELP else ""
            field.help_text = f"{field.help_text} Known: {escape(field.prepare_value(known[:MOST_IN_HELP]))}{more}."

    def clean(self) -> None:
        data = self.cleaned_data
        self.typed = filled_in(data, Limits.model_fields)
        checked(self, Limits, self.typed)
        self.scope = checked(
            self, Scope, {name: data.get(name, getattr(self.instance, name)) or None for name in Scope.model_fields}
        )
        if self.scope and not self.instance.pk:
            key = scope_key(self.scope.agent or "", self.scope.symbol or "")
            if taken := LimitSet.objects.current().filter(account=data["account"], key=key).first():
                self.add_error(None, f"There are already limits for {taken}. Change those instead.")


@admin.register(LimitSet, site=site)
class LimitSetAdmin(FactAdmin[LimitSet]):
    form = LimitSetForm
    fixed_once_added = ("account", "agent", "symbol")
    list_display = ["applies_to", "account", "in_force", "changed_at", "changed_by"]
    fieldsets: ClassVar[Any] = [
        (None, {"fields": ["account", "agent", "symbol"], "description": "Leave a limit empty to have no such limit."}),
        *((title, {"fields": limits}) for title, limits in _GROUPS.items()),
        (None, {"fields": ["reason"]}),
    ]

    def may_edit(self, person: Person) -> bool:
        """The service lets a risk manager only tighten."""
        return person.may_tighten

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        form = super().get_form(request, *args, **kwargs)  # a new class for each request
        form.accounts = self.accounts(request)
        return form

    def get_fieldsets(self, request: HttpRequest, obj: LimitSet | None = None) -> Any:
        if self.has_change_permission(request):
            return self.fieldsets
        return [(None, {"fields": ["account", "applies_to", "in_force", "reason"]})]

    def get_readonly_fields(self, request: HttpRequest, obj: LimitSet | None = None) -> Any:
        return (*super().get_readonly_fields(request, obj), "applies_to", "in_force")

    def applies_to(self, row: LimitSet) -> str:
        return str(row)

    def in_force(self, row: LimitSet) -> SafeString:
        return format_html_join(
            "", "<div>{}: {}</div>", ((rule.name, rule.value) for rule in rules(row.limits).values())
        )

    def record(self, request: HttpRequest, row: LimitSet, form: Any) -> tuple[Account, str]:
        # As typed, so that the service sees a name that was given twice.
        changes = form.typed | {"reason": row.reason}
        saved = set_limits(
            account=row.account, actor=actor_of(request), changes=changes, scope=form.scope, replace=True
        )
        for warning in limit_warnings(row.account, saved):
            self.message_user(request, warning, messages.WARNING)
        return row.account, saved.key
