"""The filters that a caller can give, and the one reading of them."""

from datetime import date, datetime, timedelta
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, Field

from memory import sessions, words
from memory.errors import Invalid
from memory.inputs import fields
from memory.inputs.past import AsOf
from memory.inputs.zones import day_start
from memory.instruments.matching import is_listed_under
from memory.instruments.traded import spellings
from memory.journal.atr_bands import named_band
from memory.journal.backtest_runs import OnARunsClock
from memory.journal.setups import label
from memory.models import Account, AccountSettings, Trade
from memory.selection.entry_time import Weekday

ALL = "all"
AnyDomain = Annotated[Literal["learning", "automated", "quarantine", "all"], fields.any_case()]
Lookup = tuple[str, Any]  # as the ORM spells one, such as ("at__gte", moment)
_Label = Literal["journal_session", "fib", "pd", "narrative", "hold_band", "atr_band"]
_Market = Literal["regime", "volatility"]

RESULTS = tuple(words.Result.values)
NO_RECALL = "none"
_Lacked = Literal[
    "strategy", "session", "direction", "symbol", "agent", "weekday", "hour", "model_version", "run", "tag", "framework"
]
_LACKING: dict[str, list[Lookup]] = {
    "weekday": [("timed", False), ("dated", False)],
    "hour": [("timed", False)],
    "tag": [("tag_keys", "")],
    "framework": [("framework_keys", "")],
}


class Filters(AsOf):
    domain: AnyDomain = "learning"
    mode: fields.Mode = Field(words.Mode.LIVE, description="Modes are never pooled.")
    origin: Annotated[words.Origin, fields.any_case()] | None = None
    agent: fields.Label | None = None
    model_version: fields.Label | None = None
    run: fields.Id | None = Field(None, description="A backtest run. It implies mode backtest.")
    strategy: fields.Label | None = None
    symbol: fields.Symbol | None = None
    session: fields.Label | None = None
    direction: fields.Direction | None = None
    currency: fields.Currency | None = None
    regime: fields.Label | None = None
    tag: fields.Label | None = None
    framework: fields.Label | None = None
    recall: Annotated[Literal["favourable", "unfavourable", "too_few", "none"], fields.any_case()] | None = Field(
        None, description="The base rate that was recalled before the decision."
    )
    start: fields.DateOrTime | None = Field(None, description="A time, or a day in the account's time zone.")
    end: fields.DateOrTime | None = Field(None, description="A time, or a day, which is included.")


class ListFilters(Filters):
    status: Annotated[words.Status, fields.any_case()] | None = Field(
        None, description="Refused, previewed and void trades are listed only when asked for."
    )
    result: Annotated[words.Result, fields.any_case()] | None = None
    breached: bool | None = None
    attested: bool | None = None
    sealed: bool | None = None
    confidence: Annotated[Literal["low", "medium", "high"], fields.any_case()] | None = Field(
        None, description="Under 0.5, up to 0.7, or above."
    )
    voided: bool = Field(False, description="Only the trades that were voided, or had an outcome voided.")
    q: fields.Label | None = Field(
        None, description="Words in the id, symbol, strategy, agent, model version or any text."
    )
    weekday: Annotated[Weekday, fields.any_case()] | None = Field(None, description="Of the entry.")
    hour: int | None = Field(None, ge=0, le=23, description="Of the entry, in the account's time zone.")
    priced: bool | None = Field(None, description="Whether its P&L is known.")
    with_r: bool | None = None
    with_result: bool | None = Field(None, description="Whether it is known to be a win, a loss or breakeven.")
    r_from: float | None = Field(None, allow_inf_nan=False)
    r_under: float | None = Field(None, allow_inf_nan=False)
    journal_session: fields.Label | None = Field(None, description="Asia, London, NY AM, London Close or NY PM.")
    fib: fields.Label | None = None
    pd: fields.Label | None = None
    narrative: fields.Label | None = None
    hold_band: Annotated[words.HoldBand, fields.any_case()] | None = None
    volatility: fields.Label | None = Field(None, description="At entry, such as low, normal or high.")
    atr_band: Annotated[fields.Label, AfterValidator(named_band)] | None = Field(
        None, description='Of the daily ATR at entry, such as "40 to 60".'
    )
    without: Literal[_Lacked, _Market, _Label] | None = Field(None, description="Only the trades that lack it.")
    from_trade: fields.TradeId | None = Field(None, description="Those that closed with this one or later.")
    to_trade: fields.TradeId | None = Field(None, description="Those that closed with this one or earlier.")


def in_mode_of_run(account: Account, filters: Filters) -> Filters:
    """A run that is asked for with no mode means backtest, unless only the trades of other modes bear its name."""
    if not filters.run or "mode" in filters.model_fields_set:
        return filters
    if not Trade.objects.current().filter(account=account, mode=words.Mode.BACKTEST, run=filters.run).exists():
        return filters
    return filters.model_copy(update={"mode": words.Mode.BACKTEST})


def lookups_of(account: Account, filters: Filters, settings: AccountSettings) -> list[Lookup]:
    """Return what the filters ask of a trade's columns. The database and the trade table both apply these."""
    wanted = {
        "mode": filters.mode,
        "domain": None if filters.domain == ALL else filters.domain,
        "origin": filters.origin,
        "agent": filters.agent,
        "model_version": filters.model_version,
        "run": filters.run,
        "symbol__in": filters.symbol and listed_under(account, filters.symbol),
        "direction": filters.direction,
        "currency": filters.currency,
        "strategy_key": filters.strategy and filters.strategy.casefold(),
        "session": filters.session and sessions.fold(filters.session),
        "regime": filters.regime and label("regime", filters.regime),
        "tag_keys__contains": filters.tag and f"\n{filters.tag.casefold()}\n",
        "framework_keys__contains": filters.framework and f"\n{filters.framework.casefold()}\n",
        **period_of(filters.start, filters.end, settings),
    }
    lookups: list[Lookup] = [(name, value) for name, value in wanted.items() if value]
    if filters.recall:
        lookups.append(("recall", "" if filters.recall == NO_RECALL else filters.recall))
    if isinstance(filters, ListFilters):
        lookups += _list_lookups(filters)
    return lookups


def listed_under(account: Account, symbol: str) -> frozenset[str]:
    """Return the spellings that a filter by symbol takes in."""
    return spellings(account, symbol, _is_listed)


def _is_listed(asked: str, symbol: str, market: str) -> bool:
    return is_listed_under(asked, symbol)


def _list_lookups(filters: ListFilters) -> list[Lookup]:
    plain = ("result", "breached", "attested", "sealed")
    lookups = [(name, getattr(filters, name)) for name in plain if getattr(filters, name) is not None]
    lookups += [(name, value) for name in get_args(_Label) if (value := getattr(filters, name))]
    if filters.volatility:
        lookups.append(("volatility", label("volatility", filters.volatility)))
    if filters.priced is not None:
        lookups.append(("net_pnl__isnull", not filters.priced))
    if filters.with_r is not None:
        lookups.append(("r__isnull", not filters.with_r))
    if filters.with_result is not None:
        lookups.append(("result__in", RESULTS if filters.with_result else ("",)))
    if filters.without:
        lookups += _LACKING.get(filters.without, [(filters.without, "")])
    return lookups


def period_of(start: date | None, end: date | None, settings: AccountSettings) -> dict[str, datetime]:
    """Return the look-ups on a row's `at`. Each bound is a time, or a day on the account's clock."""
    bounds = {}
    if start:
        bounds["at__gte"] = start if isinstance(start, datetime) else day_start(start, settings.zone)
    if end:
        bounds["at__lte"] = last_moment(end, settings)
    if start and end and bounds["at__gte"] > bounds["at__lte"]:
        raise Invalid("end is before start.", field="end")
    return bounds


def time_of(request: OnARunsClock, settings: AccountSettings) -> datetime | None:
    """Return the moment on a run's clock that a request gives. A day stands for its end."""
    return last_moment(request.own_time, settings) if request.own_time else None


def earliest(settings: AccountSettings, *ends: date | None) -> date | None:
    return min(filter(None, ends), key=lambda end: last_moment(end, settings), default=None)


def last_moment(bound: date | datetime, settings: AccountSettings) -> datetime:
    if isinstance(bound, datetime):
        return bound
    return day_start(bound + timedelta(days=1), settings.zone) - timedelta(microseconds=1)
