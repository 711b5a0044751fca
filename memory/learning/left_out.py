"""What a recall leaves out, in sentences. It counts and never quotes, since a backtest must not learn from it."""

from difflib import get_close_matches

from django.template.defaultfilters import pluralize

from memory.amounts import counted
from memory.errors import quoted
from memory.instruments.resolver import instrument_of
from memory.learning.guidance import is_about
from memory.learning.recollection import Recollection
from memory.models import Adjustment, LimitSet, Methodology, Note, Plan, Projection, RoleCase
from memory.performance.estimates import FEWEST_USES
from memory.performance.totals import totals
from memory.selection.trades import Selection
from memory.words import Domain, Status

_PLURALS = {"methodology": "methodologies", "set of limits": "sets of limits"}
_MOST_NAMED = 3


def left_out(found: Recollection) -> list[str]:
    said = [*kept_apart(found), *_came_later(found)]
    if found.query.context_atr_d1 and not found.query.symbol:
        said.append("Left out: the ATR, which is only compared within one symbol.")
    return said


def kept_apart(found: Recollection) -> list[str]:
    """Where few similar trades were found, name the closed trades that another question would reach."""
    runs = found.memory.runs_left_out
    if found.base_rate and found.base_rate.with_result >= FEWEST_USES:
        return runs
    closed = found.memory.selection.having(status__in=(Status.CLOSED,))
    said = runs + _of_other_kinds(found, closed) + _of_other_symbols(found, closed)
    if found.query.strategy_name and (count := totals(closed.without("strategy_key")).closed - totals(closed).closed):
        said.append(f"Left out: {counted(count, 'trade')} of other strategies. Leave out strategy_name to see them.")
    return said


def _of_other_kinds(found: Recollection, closed: Selection) -> list[str]:
    query, said = found.query, []
    # A run is told of nothing outside itself, so that a second one gets the same replies.
    wider = ("domain",) if query.own_run else ("mode", "domain", "run")
    everywhere = totals(closed.without(*wider), ("mode", "domain"))
    for mode, in_mode in everywhere.by("mode").items():
        for domain, part in in_mode.by("domain").items():
            changes = [f"mode {mode}"] * (mode != query.mode) + [f"domain {domain}"] * (domain != found.memory.domain)
            if domain == Domain.QUARANTINE:
                perps = counted(part.closed, f"{mode} perp")
                said.append(f"Left out: {perps} of unknown origin. Quarantine is never recalled.")
            elif changes:
                trades = counted(
                    part.closed, f"automated {mode} perp" if domain == Domain.AUTOMATED else f"{mode} trade"
                )
                said.append(f"Left out: {trades}. Ask with {' and '.join(changes)}.")
    return said


def _of_other_symbols(found: Recollection, closed: Selection) -> list[str]:
    symbol = found.query.symbol
    if not symbol:
        return []
    own = dict(closed.lookups)["symbol__in"]
    # A bot may have both the spelling and the domain wrong, so near spellings are looked for in every domain.
    everywhere = totals(closed.without("symbol", "domain"), ("symbol", "domain"))
    others = {name: part for name, part in everywhere.by("symbol").items() if name not in own}
    near = [name for name in others if _may_be_meant(symbol, name)]
    said = []
    for name in sorted(near, key=lambda name: -others[name].closed)[:_MOST_NAMED]:
        said.append(
            f"Left out: {counted(others[name].closed, 'trade')} in {quoted(name)}, which counts as another instrument."
        )
    count = sum(part.only(domain=found.memory.domain).closed for part in others.values())
    if count and not said:
        said.append(f"Left out: {counted(count, 'trade')} in other symbols. Leave out symbol to search them all.")
    return said


def _may_be_meant(asked: str, traded: str) -> bool:
    if is_about(asked, traded) or is_about(traded, asked) or _base_of(asked) == _base_of(traded):
        return True
    return traded.startswith(asked) or asked.startswith(traded) or bool(get_close_matches(asked, [traded], cutoff=0.8))


def _base_of(symbol: str) -> str:
    instrument = instrument_of(symbol)
    return instrument.root or instrument.id.removesuffix(".P").removesuffix(instrument.currency or "")


def _came_later(found: Recollection) -> list[str]:
    memory, query = found.memory, found.query
    if not query.at:
        return []
    # Even their number would tell a run of its own future.
    closed = 0 if query.own_run else totals(memory.selection.without("at")).closed - totals(memory.selection).closed
    said = [f"Left out: {closed} trade{pluralize(closed)} that closed later."] if closed else []
    if found.guidance_index == memory.index:
        return said

    def later(model: type[Projection], **only: str) -> int:
        rows = model.objects.as_of(memory.index).filter(account=memory.account, **only)
        return rows.filter(valid_from__gt=found.guidance_index).count()

    counts = {"note": later(Note), "methodology": later(Methodology)}
    if "prospective" in query.memory_types and not query.own_run:
        counts["plan"] = later(Plan, mode=query.mode)
    if query.role and not query.own_run:
        counts["role case"] = later(RoleCase, mode=query.mode)
        counts["set of limits"] = later(LimitSet)
        counts["adaptive limit"] = later(Adjustment, mode=query.mode)
    for name, count in counts.items():
        if count:
            named = name if count == 1 else _PLURALS.get(name, f"{name}s")
            said.append(f"Left out: what was written or changed later in {count} {named}.")
    return said
