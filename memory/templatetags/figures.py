"""How pages write numbers, times and missing values."""

import json
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.timezone import localtime

from memory import amounts, sessions
from memory.currencies.wording import money_in
from memory.evaluation import states
from memory.journal import explorers
from memory.models import Projection, Trade
from memory.performance.metrics import Figure

register = template.Library()

Number = Decimal | float

register.filter("session_label", sessions.label)


@register.simple_tag
def missing(reason: str, mark: str = "—") -> SafeString:
    """A dash that gives its reason on hover and focus."""
    reason = reason[:1].upper() + reason[1:]
    return format_html(
        '<span class="missing" tabindex="0" role="note" aria-label="{0}" data-tip="{0}">{1}</span>', reason, mark
    )


def _toned(value: Number, text: str) -> SafeString:
    return format_html('<span class="{}">{}</span>', "gain" if value > 0 else "loss" if value < 0 else "flat", text)


@register.filter
def money(value: Number) -> str:
    return amounts.money(value)


@register.filter
def pnl(value: Number) -> SafeString:
    return _toned(value, amounts.money(value, signed=True))


@register.filter
def cost(paid: Number) -> str:
    """Signed as it bears on the result."""
    return amounts.money(-paid, signed=True)


@register.filter
def by_currency(totals: dict[str, Decimal]) -> SafeString:
    return format_html_join(", ", "{}\N{NO-BREAK SPACE}{}", ((pnl(net), currency) for currency, net in totals.items()))


@register.filter
def signed(value: Number, unit: str) -> SafeString:
    shown = round(float(value), 2)
    return _toned(shown, f"{shown:+,.2f}{unit}" if shown else f"0.00{unit}")


@register.filter
def measured(value: Number, unit: str) -> SafeString:
    """In R, in percent, or in a currency that the page names elsewhere."""
    return signed(value, unit) if unit in ("R", "%") else _toned(value, money_in(value, unit))


@register.filter
def percent(fraction: Number) -> str:
    return f"{fraction * 100:.1f}%"


@register.filter
def minus(number: int, other: int) -> int:
    return number - other


@register.filter
def exact(value: Decimal) -> str:
    """A price or a size, with every digit that was recorded."""
    return format(Decimal(amounts.plain(value)), ",f")


@register.simple_tag
def time_of(trade: Trade) -> SafeString:
    """The time that lists go by. Django's `date` filter would take a fifth of the time of a trade's row."""
    at = localtime(trade.at).isoformat()
    day, minute = at[:10], at[11:16]
    if trade.dated:
        return format_html('<time datetime="{}">{}</time>', at, day)
    return format_html('<time datetime="{}">{} <span class="quiet">{}</span></time>', at, day, minute)


@register.filter
def span(length: timedelta) -> str:
    """The two largest units."""
    minutes, seconds = divmod(int(length.total_seconds()), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    if days:
        return f"{days}d {hours}h"
    return f"{hours}h {minutes}m" if hours else f"{minutes}m" if minutes else f"{seconds}s"


@register.simple_tag
def explorer_link(venue: str, tx_hash: str, text: str = "↗") -> str:
    url = explorers.explorer_url(venue, tx_hash)
    link = (
        '<a class="explorer" href="{}" rel="noopener noreferrer" target="_blank" aria-label="On the {} explorer">{}</a>'
    )
    return format_html(link, url, venue, text) if url else ""


@register.simple_tag
def page_url(section: str, account: object, key: str) -> str:
    return Projection.url_of(section, account, key)


@register.simple_tag
def net_of(trade: Trade) -> SafeString:
    """A trade's net, marked if it is partial, or a dash with the reason that there is none."""
    if trade.net_pnl is None:
        no_result = "the trade has not closed" if trade.direction else "a transfer is no profit"
        return missing(trade.gaps[0] if trade.gaps else no_result)
    mark = format_html("{} ", missing(f"partial: {'; '.join(trade.gaps)}", "≈")) if trade.gaps else ""
    return format_html("{}{}", mark, pnl(trade.net_pnl))


@register.filter
def in_unit(value: Number, unit: str) -> SafeString:
    return _toned(round(float(value), 2), states.in_unit(value, unit))


@register.filter
def figure(value: Number | None) -> str:
    """A factor or a candle's price, without the digits that nobody reads."""
    return "—" if value is None else exact(amounts.rounded(Decimal(str(value)), 2 if abs(float(value)) >= 1000 else 6))


@register.simple_tag
def outcome_of(outcome: states.OutcomeState) -> SafeString:
    if outcome.run is None:
        return missing(outcome.reason, outcome.label)
    mark = format_html(" {}", missing(outcome.reason, "partial")) if outcome.reason else ""
    return format_html("{}{}", _toned(round(outcome.run.value, 2), outcome.label), mark)


@register.filter
def price(value: Decimal) -> str:
    """An average of fills has more digits than any quote."""
    return exact(amounts.rounded(value, max(2, 7 - value.adjusted())))


@register.filter
def seconds(length: float) -> str:
    return span(timedelta(seconds=length))


@register.filter
def spaced(name: str) -> str:
    return name.replace("_", " ")


@register.filter
def pairs_in(text: str) -> list[tuple[str, str]]:
    """A JSON object's values, as text."""
    values = json.loads(text or "{}").items()
    return [
        (spaced(name), one if isinstance(one, str) else json.dumps(one, ensure_ascii=False)) for name, one in values
    ]


@register.simple_tag
def shown(figure: Figure, style: str = "ratio") -> str:
    """A figure, or a dash with the reason that there is none."""
    if figure.value is None:
        return missing(figure.reason)
    styles: dict[str, Callable[[float], str]] = {"ratio": "{:,.2f}".format, "percent": percent, "seconds": seconds}
    return styles[style](figure.value) if style in styles else measured(figure.value, style)


@register.simple_tag
def present_url(trade_id: str, account: object) -> str:
    """Out of a view of the past."""
    return Trade.url_of("trades", account, trade_id).partition("?")[0]


@register.filter
def stated(value: object) -> str:
    if isinstance(value, datetime):
        return f"{localtime(value):%Y-%m-%d %H:%M:%S}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        value = ", ".join(value)
    return exact(value) if isinstance(value, Decimal) else str(value or "none")


@register.filter
def brief(value: float) -> SafeString:
    """Five characters at most, for where there is no room."""
    scale, mark = next((one for one in ((1e9, "B"), (1e6, "M"), (1e3, "k")) if abs(value) >= one[0] * 0.9995), (1, ""))
    scaled = value / scale
    return _toned(value, f"{scaled:+.{int(abs(scaled) < 9.95)}f}{mark}")
