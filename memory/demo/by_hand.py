"""The owner's own trades: a MetaTrader 5 table with a deposit and a withdrawal, and then their notes on it."""

from datetime import timedelta

from memory.demo.playbook import CHASING, PATIENT
from memory.demo.plays import Play
from memory.demo.story import Story
from memory.facts.rows import Rows
from memory.importers.importing import ImportOptions, import_statements, parse_statement
from memory.journal.requests import Annotation
from memory.learning.period_notes import OwnWords, write_period_note
from memory.learning.reflection.periods import Period
from memory.recording.doubles import doubtful_pairs
from memory.recording.hindsight import annotate_all
from memory.recording.linking import keep_apart
from memory.words import Mode, ReportType

# The first line names the delimiter, which saves loading the library that would guess it.
_HEADER = "sep=,\nTime,Position,Symbol,Type,Volume,Price,S / L,T / P,Time,Price,Commission,Swap,Profit,Comment"
_TIME = "%Y.%m.%d %H:%M:%S"
_WITHOUT_A_NOTE = 2  # the latest, which the owner has still to write up
_ON_THE_WEEK = (
    "Imported my own trades and tagged them. The ones that I chased are where the money went, so from Monday "
    "no entry unless the level was on my list before the open. The gold bot sent another oversized order, which "
    "I have still to review. RangeFade gets one more week."
)


def plan_by_hand(story: Story) -> None:
    saturday = story.days[84] + timedelta(days=1, hours=10)
    trades = [one for strategy in (PATIENT, CHASING) for one in story.plays(strategy) if one.closes_at < saturday]
    story.at(saturday, _import, story, sorted(trades, key=lambda one: one.at))
    week, words = Period.around(ReportType.WEEKLY, saturday.date()), OwnWords(words=_ON_THE_WEEK)
    story.at(saturday + timedelta(hours=1), write_period_note, period=week, note=words, **story.by_owner)
    story.at(story.now, _keep_neighbours_apart, story)


def _import(story: Story, trades: list[Play]) -> None:
    options = ImportOptions(timezone="UTC", origin="manual")
    file = parse_statement("SampleHistory.csv", _statement(story, trades), story.account, options)
    import_statements(files=[file], options=options, **story.by_owner)
    notes = []
    for trade, listed in zip(trades, file.statement.trades, strict=True):
        note = {"trade_id": listed.ticket.trade_id, "strategy": trade.strategy.name, "stop": trade.decision["stop"]}
        if trade not in trades[-_WITHOUT_A_NOTE:]:
            note |= {"tags": list(trade.strategy.tags), "reasoning": trade.decision["reasoning"]}
        notes.append(Annotation.parse(note))
    annotate_all(requests=notes, **story.by_owner)


def _statement(story: Story, trades: list[Play]) -> bytes:
    lines = [_HEADER]
    for number, trade in enumerate(trades):
        decision, outcome = trade.decision, trade.outcome
        cells = [
            *(f"{trade.at:{_TIME}}", 58_200_140 + number * 377, decision["symbol"]),
            *("buy" if decision["direction"] == "long" else "sell", decision["lot_size"]),
            *(decision["market_context"]["price"], decision["stop"], decision["target"]),
            *(f"{trade.closes_at:{_TIME}}", outcome["exit_price"]),
            *(-outcome["fees"], "0.00", outcome["pnl"] + outcome["fees"], ""),
        ]
        lines.append(",".join(map(str, cells)))
    for ticket, day, amount, comment in [(58_100_001, 8, 5000, "Bank transfer"), (58_100_002, 82, -1500, "Payout")]:
        paid_at = story.days[day] + timedelta(hours=7)
        lines.append(f"{paid_at:{_TIME}},{ticket},,balance,,,,,,,0.00,0.00,{amount}.00,{comment}")
    return "\n".join(lines).encode()


def _keep_neighbours_apart(story: Story) -> None:
    """A bot and the owner sometimes trade one market in the same hour, and those are two trades."""
    for decision, broker in doubtful_pairs(Rows.as_of(story.account, None), Mode.LIVE, story.days[0], story.now):
        keep_apart(trade_id=decision.key, other_id=broker.key, **story.by_owner)
