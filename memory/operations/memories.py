"""The operations that read semantic, procedural and affective memory."""

from typing import Any

from pydantic import AliasChoices, Field

from memory import words
from memory.errors import quoted
from memory.inputs import fields
from memory.inputs.past import AsOf
from memory.inputs.schema import Request
from memory.journal.backtest_runs import WITHOUT_A_CLOCK, InARun
from memory.learning.affective import Mood
from memory.learning.correlations import correlations
from memory.learning.procedural import habits
from memory.learning.scope import Memory, with_results
from memory.learning.semantic import Belief, all_beliefs
from memory.operations.base import Call, operation
from memory.operations.memory_replies import (
    AgentState,
    Behavior,
    BehaviorReply,
    Correlation,
    Correlations,
    Extreme,
    HoldRecord,
    HoldTimes,
    Knowledge,
    KnowledgePage,
    KnowledgeReply,
    Migrated,
    Strategies,
    StrategyPerformance,
)
from memory.operations.paging import MayBePaged, part_of
from memory.performance.answers import until_results_change
from memory.performance.figures import Figures
from memory.performance.totals import by_domain, by_strategy, totals
from memory.performance.trade_table import best_and_worst
from memory.recording.exposure import Exposure
from memory.selection.filters import earliest
from memory.selection.trades import Selection

# What clients of tradememory-protocol take an account to start with. They cannot read a null drawdown.
PROTOCOL_BALANCE = 10_000


class ModeQuery(AsOf, InARun):
    mode: fields.Mode = Field(words.Mode.LIVE, description="Modes are never pooled.")
    at: fields.DateOrTime | None = Field(None, description="For backtests: only the trades that had closed by then.")

    def memory(self, call: Call) -> Memory:
        return Memory.of(call.account, mode=self.mode, run=self.own_run, end=self.at, as_of=self.as_of)

    def warnings_about(self, memory: Memory) -> list[str]:
        return self.unknown_fields("ignored") + memory.runs_left_out


class AgentQuery(ModeQuery):
    agent: fields.Label | None = Field(
        None,
        validation_alias=AliasChoices("agent", "agent_id"),
        description="Only this agent's streaks, confidence and tilt. Equity and drawdown stay the account's.",
    )


class StrategyQuery(ModeQuery):
    strategy_name: fields.Label | None = Field(
        None, validation_alias=AliasChoices("strategy_name", "strategy"), description="Also read from strategy."
    )
    symbol: fields.Symbol | None = None
    start: fields.DateOrTime | None = Field(None, description="A time, or a day in the account's time zone.")
    end: fields.DateOrTime | None = Field(None, description="A time, or a day, which is included.")

    def memory(self, call: Call) -> Memory:
        chosen = {name: getattr(self, name) for name in ("mode", "as_of", "symbol", "start")}
        end = earliest(call.account.settings, self.end, self.at) if self.end and self.at else self.end or self.at
        return Memory.of(call.account, strategy=self.strategy_name, run=self.own_run, end=end, **chosen)


class KnowledgeQuery(MayBePaged, StrategyQuery):
    pass


def track_record(record: Figures | None) -> dict[str, Any]:
    """Return the fields of TrackRecord, for one or more closed trades."""
    if record is None:
        return {}
    return {
        **{name: getattr(record, name) for name in ("wins", "losses", "breakeven", "wilson", "net")},
        "n": record.with_result,
        "win_rate": record.win_rate.value,
        "mean_r": record.average_r.value,
        "mean_r_interval": record.average_r_interval,
    }


def knowledge(belief: Belief) -> dict[str, Any]:
    """The fields of Knowledge."""
    record = belief.record
    about = {
        "strategy": belief.strategy,
        "symbol": belief.symbol,
        "session": belief.session or None,
        "regime": belief.regime or None,
        "volatility": belief.volatility or None,
        "atr_band": belief.atr_band or None,
        "derived_trades": belief.derived,
    }
    figures = {"sample_size": record.with_result, "confidence": round((record.wins + 1) / (record.with_result + 2), 6)}
    return track_record(record) | about | figures | {"memory_id": belief.id, "proposition": belief.proposition}


def behaviors(memory: Memory) -> list[Behavior]:
    return [
        Behavior.of(
            one,
            **{name: figure.value for name, figure in one.figures.items()},
            sample_size=one.n,
            reasons={name: figure.reason for name, figure in one.figures.items() if figure.reason},
        )
        for one in habits(memory.selection)
    ]


def _hold_times(selection: Selection) -> HoldTimes:
    parts = totals(with_results(selection), ("hold_band",)).by("hold_band")
    bands = [HoldRecord(hold_band=band, **track_record(parts[band])) for band in words.HoldBand if band in parts]
    return HoldTimes(bands=bands, trades_left_out=parts[""].trades if "" in parts else 0)


def mood_of(call: Call, memory: Memory, *, stops: tuple[str, ...] = (), agent: str | None = None) -> Mood:
    return Mood(memory, stops, PROTOCOL_BALANCE if call.is_trusted_local else None, agent)


def _in_one_list(selection: Selection) -> list[Belief]:
    return [belief for group in all_beliefs(selection) for belief in group]


@operation()
def get_strategy_knowledge(call: Call, request: KnowledgeQuery) -> KnowledgeReply:
    """What each strategy has done by symbol, session, regime, volatility and ATR, with n and 95% intervals.

    The whole list can be long, so give a limit.
    """
    memory = request.memory(call)
    warnings = request.warnings_about(memory)
    if not request.is_paged:
        found = [Knowledge(**knowledge(belief)) for belief in _in_one_list(memory.selection)]
        return KnowledgeReply(count=len(found), knowledge=found, warnings=warnings)
    page = part_of(memory.selection, request, _in_one_list)
    found = [Knowledge(**knowledge(belief)) for belief in page.rows]
    return KnowledgePage(count=len(found), knowledge=found, total=page.total, next=page.next, warnings=warnings)


@operation()
def get_behavioral_analysis(call: Call, request: StrategyQuery) -> BehaviorReply:
    """How trades were handled, by strategy and symbol: holds, size consistency, stops, entry timing and Kelly.

    It also gives results by hold time, and the correlations between strategies' daily results.
    """
    memory = request.memory(call)
    found, related = behaviors(memory), correlations(memory.selection)
    return BehaviorReply(
        status="ok" if found else "no_data",
        message=None if found else "No closed trade matches.",
        count=len(found),
        behaviors=found,
        hold_times=_hold_times(memory.selection),
        correlations=Correlations.of(
            related, pairs=[Correlation.of(one) for one in related.about(request.strategy_name)]
        ),
        warnings=request.warnings_about(memory),
    )


@operation()
def get_agent_state(call: Call, request: AgentQuery) -> AgentState:
    """The account's confidence, drawdown, streaks, risk appetite and signs of tilt. Check it before a session."""
    memory = request.memory(call)
    exposure = Exposure.now_of(call.account).in_run(request.own_run, memory.now if request.at else None)
    stops = exposure.reasons_to_stop(agent=request.agent or call.actor.name, symbol="", mode=request.mode)
    mood = mood_of(call, memory, stops=stops, agent=request.agent)
    warnings = request.warnings_about(memory)
    if request.own_run and not request.at:
        warnings.append(WITHOUT_A_CLOCK)
    standing = mood.standing
    warnings += standing.warnings
    if standing.drawdown.value is None:
        warnings.append(f"There is no drawdown: {standing.drawdown.reason}.")
    elif standing.is_assumed:
        warnings.append(f"The account has no starting balance, so {mood.assumed_balance:,} was assumed.")
    shown, hidden = by_domain(mood.history if request.agent else mood.memory.selection)
    if request.agent and not shown.closed:
        warnings.append(f"Memory holds no closed {request.mode} trade of an agent spelt {quoted(request.agent)}.")
    return AgentState(
        agent=request.agent,
        left_out=hidden,
        closed_trades=shown.closed,
        confidence_level=round(mood.form.confidence, 6),
        risk_appetite=round(mood.risk_appetite, 6),
        drawdown_pct=_rounded(standing.drawdown.value),
        consecutive_wins=mood.form.wins,
        consecutive_losses=mood.form.losses,
        currency=standing.currency,
        current_equity=_rounded(standing.equity),
        peak_equity=_rounded(standing.peak_equity),
        tilt_signs=[vars(sign) for sign in mood.tilt],
        recommended_action=mood.verdict[0],
        reasons=mood.verdict[1],
        warnings=warnings,
    )


@operation()
def get_strategy_performance(call: Call, request: StrategyQuery) -> Strategies:
    """Win rate, profit factor and P&L of each strategy, over every closed trade in memory."""
    memory = request.memory(call)
    closed, strategies = _strategies(memory.selection)
    return Strategies(
        strategy=request.strategy_name or "all",
        symbol=request.symbol or "all",
        total_closed_trades=closed,
        trade_count=closed,
        strategies=strategies,
        message=None if closed else "No closed trade matches.",
        warnings=request.warnings_about(memory),
    )


@operation()
def migrate_memories(call: Call, request: Request) -> Migrated:
    """Does nothing, since every closed trade is a memory already."""
    return Migrated()


@until_results_change
def _strategies(selection: Selection) -> tuple[int, dict[str, StrategyPerformance]]:
    """Return the number of closed trades, and the performance of each strategy that has a result."""
    figures, strategies = totals(selection, ("strategy",)), {}
    extremes = best_and_worst(selection)
    for name, whole in by_strategy(selection.account, figures).items():
        record = whole.only(status=words.Status.CLOSED)
        if not record.with_result:
            continue
        currency, fields = record.main_currency(selection.settings.currency), track_record(record)
        ends = [Extreme(id=trade_id, pnl=net) for trade_id, net in extremes.get((name.casefold(), currency), ())]
        best, worst = ends or (None, None)
        strategies[name] = StrategyPerformance(
            **fields | {"win_rate": fields["win_rate"] * 100, "wilson": [end * 100 for end in record.wilson]},
            trade_count=record.closed,
            best_trade=best,
            worst_trade=worst,
            currency=currency,
            unpriced_trades=record.unpriced,
            total_pnl=record.net.get(currency),
            open_net=whole.open_net,
            avg_pnl=_rounded(record.mean(currency).value),
            avg_winner=_rounded(record.only(result=words.Result.WIN).mean(currency).value),
            avg_loser=_rounded(record.only(result=words.Result.LOSS).mean(currency).value),
            profit_factor=_rounded(record.profit_factor(currency).value),
        )
    return figures.closed, strategies


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 8)
