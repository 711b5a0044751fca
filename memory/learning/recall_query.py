"""What an agent asks when it recalls."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field, WithJsonSchema

from memory import words
from memory.inputs import fields
from memory.journal.backtest_runs import InARun
from memory.journal.meanings import terms_in
from memory.journal.setups import Setup, setup_of
from memory.learning.cases import roles
from memory.learning.plans import INDICATORS, JsonObject

MOST_MEMORIES = 1000

_DOMAINS = ["learning", "automated"]
# Release 0.1.0 ignored `domain`, whatever it held, so another value gets a warning and no refusal.
_AskedDomain = Annotated[Any, fields.any_case(), WithJsonSchema({"type": "string", "enum": _DOMAINS})]
MemoryType = Annotated[Literal["episodic", "semantic", "procedural", "affective", "prospective"], fields.any_case()]
Searched = Annotated[Literal["entry", "lessons", "tags"], fields.any_case()]

HINDSIGHT = (
    "Lessons and tags were written once the result was known, so the base rate of a search in them is no edge: "
    "it says how often this was noted, and not how such a setup turns out."
)


class RecallQuery(InARun):
    symbol: fields.Symbol | None = Field(None, description="Leave it out to search every symbol.")
    market_context: fields.Text = Field(description='The market now, in words, such as "violent London breakout".')
    context_regime: fields.Text | None = Field(None, description="Such as trending_up, trending_down or ranging.")
    context_atr_d1: fields.NotNegative | None = Field(None, description="The daily average true range.")
    session: fields.Text | None = Field(None, description="Default: the one that market_context names.")
    volatility: fields.Text | None = Field(None, description="low, normal or high.")
    trend: fields.Text | None = Field(None, description="up, down or flat.")
    indicators: JsonObject | None = Field(None, description=INDICATORS)
    direction: fields.Direction | None = Field(None, description="The side in mind. It ranks, and does not filter.")
    strategy_name: fields.Text | None = Field(None, description="Only this strategy's trades.")
    search_in: Annotated[list[Searched], Field(min_length=1, max_length=10)] = Field(
        ["entry"], description="Where to look. lessons and tags are hindsight."
    )
    memory_types: Annotated[list[MemoryType], Field(max_length=10)] = ["episodic", "semantic"]
    limit: Annotated[fields.Count, Field(le=MOST_MEMORIES)] = 10
    order: Annotated[Literal["outcome", "losses_first"], fields.any_case()] = Field(
        "outcome", description="losses_first puts the losses, most similar first, before the rest."
    )
    mode: fields.Mode = Field(words.Mode.LIVE, description="Modes are never pooled.")
    domain: _AskedDomain = Field(
        "learning", description="automated is the perps that programs traded. The two are never pooled."
    )
    at: fields.DateOrTime | None = Field(
        None, description="For backtests: the trades that had closed by then, and the notes and rules of that time."
    )
    as_of: fields.DateOrTime | None = Field(None, description="Answer from what had been recorded by then.")
    role: fields.Label | None = Field(None, description=f"Who is asking, for role cases: {', '.join(roles.ROLES)}.")
    use_hybrid: bool = Field(True, description="No effect.")
    hybrid_alpha: fields.Number | None = Field(None, description="No effect.")

    def unknown_fields(self, fate: str) -> list[str]:
        warnings = super().unknown_fields(fate)
        if self.domain not in (*_DOMAINS, None):
            warnings.append("domain was ignored: it must be learning or automated. Quarantine is never recalled.")
        return warnings

    @property
    def setup(self) -> Setup:
        stated = {name: getattr(self, name) for name in ("session", "volatility", "trend")}
        atr = self.context_atr_d1 if self.symbol else None  # one instrument's ATR says nothing of another's
        context = {"description": self.market_context, "regime": self.context_regime, "atr": atr}
        said = terms_in(self.market_context, leaving_out=self.symbol or "")
        search_in = tuple(dict.fromkeys(self.search_in)) if self.searches_hindsight else ()
        return replace(setup_of(context | stated), words=said, search_in=search_in)

    @property
    def cautions(self) -> list[str]:
        return self.unknown_fields("ignored") + ([HINDSIGHT] if self.searches_hindsight else [])

    @property
    def searches_hindsight(self) -> bool:
        return set(self.search_in) != {"entry"}
