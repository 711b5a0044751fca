"""The sets of tools that a server can offer: all of them, or the few that a trade needs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from mcp import types

from memory.facts.actor import Actor
from memory.mcp import short_replies as short
from memory.mcp.schemas import KEY, input_schema, narrowed
from memory.mcp.tools import TOOLS
from memory.operations import brief, executions, notes, risk, trades, writes
from memory.operations.base import Operation


@dataclass(frozen=True)
class Offer:
    """An operation as a profile offers it. It takes all of its arguments, whichever are listed."""

    operation: Operation
    description: str = ""  # in place of the operation's own
    listed: str = ""  # the optional arguments to list, with spaces between them and a dot before an inner one
    shorten: Callable[[short.Body], short.Body] = short.whole
    defaults: dict[str, Any] = field(default_factory=dict)  # in place of the operation's own

    @cached_property
    def tool(self) -> types.Tool:
        schema = input_schema(self.operation)
        if self.listed:
            schema = narrowed(schema, self.listed.split(), self.defaults)
        hints = types.ToolAnnotations(
            read_only_hint=self.operation.right is None, destructive_hint=False, open_world_hint=False
        )
        description = self.description or self.operation.description
        return types.Tool(name=self.operation.name, description=description, input_schema=schema, annotations=hints)

    def with_defaults(self, arguments: dict[str, Any]) -> dict[str, Any]:
        return arguments | {name: value for name, value in self.defaults.items() if arguments.get(name) in (None, "")}

    def is_for(self, actor: Actor) -> bool:
        return self.operation.right is None or actor.may(self.operation.right)


class Profile:
    def __init__(self, *offers: Offer) -> None:
        self.offers = {offer.operation.name: offer for offer in offers}

    def tools_for(self, actor: Actor) -> list[types.Tool]:
        return [offer.tool for offer in self.offers.values() if offer.is_for(actor)]


_DECISION = f"lot_size stop target mode recall_ids market_context.session {KEY}"

ALL = Profile(*map(Offer, TOOLS.values()))
CORE = Profile(
    Offer(
        brief.before_trade,
        listed="symbol direction strategy_name context_regime session search_in mode domain run at max_characters",
    ),
    Offer(risk.check_trade, listed="price stop session mode run at", shorten=short.check),
    Offer(
        writes.record_decision,
        "Record a decision and its reasoning before the order. If a limit refuses it, do not trade.",
        listed=f"trade_id run timestamp executed {_DECISION}",
        shorten=short.plain,
    ),
    Offer(
        writes.preview,
        "Record a decision that waits for a person's yes, with the order that you would send. Then call confirm.",
        listed=f"params {_DECISION}",
        shorten=short.plain,
    ),
    Offer(
        writes.confirm,
        "Confirm a preview once the person has said yes, and only then send the order. Repeat the preview's values.",
        listed="params",
        shorten=short.plain,
    ),
    Offer(
        executions.record_fills,
        "Record what the venue executed. Give each fill its decision's trade_id, exits too. "
        "Fills that end flat close the trade.",
        listed="fills.trade_id fills.fee fills.currency",
        shorten=short.fills,
    ),
    Offer(writes.record_outcome, listed="exit_timestamp fees exit_reasoning lessons", shorten=short.plain),
    Offer(
        trades.list_activity,
        "Trades with their P&L, latest first. Send status open for the open positions.",
        listed="status symbol strategy domain mode start end limit cursor",
        shorten=short.activity,
        # A bot's own perps are in the automated domain, and it must not take itself to be flat.
        defaults={"domain": "all", "limit": 10},
    ),
    Offer(trades.get_trade_reflection, listed="trade_id", shorten=short.trade),
    Offer(
        notes.save_note,
        "Keep a fact, preference, constraint or standing instruction that the person has told you. "
        "It is shown before each trade, but not enforced.",
        listed="fact_type tickers",
        shorten=short.plain,
    ),
    Offer(notes.list_notes, listed="symbol"),
)
PROFILES = {"all": ALL, "core": CORE}
