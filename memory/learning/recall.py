"""Recall: every eligible memory is scored against a context, and what was shown is recorded."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from itertools import islice
from typing import Annotated, Any, Literal

import numpy as np
from django.conf import settings
from pydantic import Field, WithJsonSchema

from audit import ledger
from audit.proofs.entry import Entry
from memory import sessions, words
from memory.facts.actor import Actor, Right
from memory.facts.rows import Rows, chunks
from memory.facts.writing import writing
from memory.inputs import fields, strict_json
from memory.journal.atr_bands import atr_band
from memory.journal.backtest_runs import InARun
from memory.journal.facts import Framework
from memory.journal.meanings import terms_in
from memory.journal.repeats import answered_under
from memory.journal.setups import Setup, regime_parts, setup_of
from memory.learning import guidance
from memory.learning.cases import roles
from memory.learning.cases.role_cases import standing_cases
from memory.learning.conditions import Reading
from memory.learning.episodes import WEIGHTS, Episodes, episodes_of
from memory.learning.facts import Recalled, RecallMade
from memory.learning.lessons import with_findings
from memory.learning.meaning.method import Method, MethodName, method_again, method_for
from memory.learning.plans import INDICATORS, Checked, JsonObject, check_plans
from memory.learning.scope import Memory
from memory.learning.scoring import Scores, best
from memory.learning.semantic import Belief, band_beliefs, beliefs, in_words
from memory.models import Account, Methodology, Note, RoleCase, Trade
from memory.performance.figures import Figures
from memory.performance.frames import Floats, Positions

MOST_MEMORIES = 1000
SIMILAR_LOSSES = 3
MOST_CASES = 3
PLACES = 6
EVERY_SYMBOL = "all symbols"

# Of an episode's trade. Loading all of it would take a fifth of a recall.
_SHOWN = (
    *("id", "account_id", "key", "symbol", "strategy", "direction", "session", "regime", "confidence", "sealed"),
    *("market_context", "reasoning", "exit_reasoning", "lessons", "quantity", "closed_at", "net_pnl", "currency"),
    *("r", "result", "volatility", "trend", "atr", "derived", "tags", "mode", "run"),
)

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


@dataclass(frozen=True)
class Match:
    """An episode with its trade, or a belief. Its parts are rounded as they are shown."""

    memory_id: str
    score: float
    parts: dict[str, float]
    likeness: dict[str, float]
    words: list[str]
    trade: Trade | None = None
    belief: Belief | None = None

    @property
    def memory_type(self) -> str:
        return "episodic" if self.trade else "semantic"


@dataclass(frozen=True)
class Recollection:
    """What a query brings to mind. Making one records nothing."""

    query: RecallQuery
    memory: Memory
    repeats: RecallMade | None = None

    @classmethod
    def of(
        cls, account: Account, query: RecallQuery, index: int | None = None, now: datetime | None = None
    ) -> "Recollection":
        chosen: dict[str, Any] = {"symbol": query.symbol, "strategy": (query.strategy_name or "").strip()}
        chosen |= {"mode": query.mode, "run": query.own_run, "automated": query.domain == words.Domain.AUTOMATED}
        return cls(query, Memory.of(account, index, now, end=query.at, as_of=query.as_of, **chosen))

    @cached_property
    def guidance_index(self) -> int:
        """The last entry whose notes, methodologies, plans and cases count.

        A trade counts by its close, so that a backtest can use imported history. Those have no date but their entry's.
        """
        if not self.query.at:
            return self.memory.index
        return min(self.memory.index, ledger.index_at(self.memory.account.log_id, self.memory.now))

    @cached_property
    def _setup(self) -> Setup:
        return self.query.setup

    @cached_property
    def _eligible(self) -> Episodes:
        return episodes_of(self.memory.selection)

    @cached_property
    def scores(self) -> Scores:
        episodes, query = self._eligible, self.query
        return Scores(episodes, self._setup, query.direction or "", self.memory.now, self.matching.cosines)

    @cached_property
    def matching(self) -> Method:
        account, episodes = self.memory.account, self._eligible
        if self.repeats:
            return method_again(self.repeats, account, episodes, self._setup)
        return method_for(account, episodes, self._setup)

    @property
    def method(self) -> MethodName:
        return self.matching.name

    @property
    def method_warnings(self) -> list[str]:
        """Why the model that the owner asked for was not used."""
        return list(self.matching.warnings)

    @cached_property
    def memories(self) -> list[Match]:
        first, rest, _ = self._shown
        return (first + sorted(rest + self.knowledge, key=lambda match: -round(match.score, 12)))[: self.query.limit]

    @cached_property
    def similar_losses(self) -> list[Match]:
        return self._shown[2]

    def nearest(self, most: int) -> tuple[list[Match], list[Match]]:
        """Return the wins and the losses that are most alike, whatever their size or age."""
        similarity, episodes = self.scores.similarity, self.scores.episodes
        sides = [best(similarity, most, np.flatnonzero(episodes.column(side))) for side in ("won", "lost")]
        wins, losses = self._matches(*(side[similarity[side] > 0] for side in sides))
        return wins, losses

    @cached_property
    def knowledge(self) -> list[Match]:
        """Each strategy's record here, and in the query's setup. Its parts are its episodes' means."""
        if "semantic" not in self.query.memory_types:
            return []
        scores, setup, matches = self.scores, self.scores.setup, []
        selection, symbol = self.memory.selection, self.query.symbol or EVERY_SYMBOL
        candidates = list(beliefs(selection, symbol))
        for column, band in {"volatility": setup.volatility, "atr_band": atr_band(setup.atr)}.items():
            if band:
                candidates += [one for one in band_beliefs(selection, column, symbol) if getattr(one, column) == band]
        for belief in candidates:
            family, trend = regime_parts(belief.regime)
            regime = belief.regime in ("", setup.regime) or (family == setup.regime and setup.trend in ("", trend))
            if belief.session in ("", setup.session) and regime:
                own = scores.episodes.behind(belief)
                parts = {name: float(part.sum()) / len(own) for name, part in scores.parts(own).items()}
                score = sum(WEIGHTS[name] * part for name, part in parts.items())
                shown = {name: round(part, PLACES) for name, part in parts.items()}
                matches.append(Match(belief.id, score, shown, {}, [], belief=belief))
        return sorted(matches, key=lambda match: -match.score)[: self.query.limit]

    @cached_property
    def base_rate(self) -> Figures | None:
        """Of every similar setup, winners and losers alike."""
        record = self.scores.episodes.record(np.flatnonzero(self.scores.is_similar))
        return record if record.with_result else None

    @cached_property
    def base_rate_in_words(self) -> str:
        if not self.base_rate:
            return "No closed trade had a similar setup."
        sentence = f"Similar setups {in_words(self.base_rate)}"
        return f"{sentence} {HINDSIGHT}" if self.query.searches_hindsight else sentence

    @cached_property
    def notes(self) -> list[Note]:
        return guidance.notes_about(self.memory.account, self.query.symbol, self.guidance_index)

    @cached_property
    def methodologies(self) -> list[tuple[Methodology, list[str]]]:
        setup = self.scores.setup
        said = [*setup.words, *terms_in(self.query.strategy_name or "", setup.regime, sessions.label(setup.session))]
        return guidance.methodologies_for(self.memory.account, said, self.guidance_index)

    def plans(self, price: Decimal | None = None) -> list[Checked]:
        query, setup = self.query, self.scores.setup
        market = (price, setup.atr, setup.directed_regime, setup.session, query.indicators or {})
        reading = Reading(query.symbol or "", *market)
        index = self.memory.index if query.own_run else self.guidance_index  # a run dates its own plans
        return check_plans(
            self.memory.account, reading, mode=query.mode, now=self.memory.now, index=index, run=query.own_run
        )

    @cached_property
    def cases(self) -> list[RoleCase]:
        """The most similar of those for the role that asks. There are none unless role memory is active."""
        role, memory, episodes = roles.role_named(self.query.role or ""), self.memory, self.scores.episodes
        if not role or settings.ROLE_MEMORY_MODE != roles.ACTIVE:
            return []
        cases = standing_cases(memory.account, self.query.mode, self.guidance_index)
        for_role = {key for key, named in cases.values_list("key", "roles") if role in named}
        among = np.flatnonzero([key in for_role for key in episodes.ids(slice(None))])
        keys = episodes.ids(best(self.scores.similarity, MOST_CASES, among))
        nearest = sorted(cases.filter(key__in=keys), key=lambda case: keys.index(case.key))
        return with_findings(nearest, memory.history)

    @cached_property
    def _ranked(self) -> tuple[Positions, Positions]:
        """The episodes that the order puts first, and the best of the rest."""
        scores, none = self.scores, np.empty(0, np.intp)
        limit = self.query.limit if "episodic" in self.query.memory_types else 0
        if self.query.order != "losses_first" or not limit:
            return none, best(scores.total, limit) if limit else none
        first = self._losses(limit)
        return first, best(scores.total, limit - len(first), np.flatnonzero(~scores.episodes.column("lost")))

    @cached_property
    def _similar_losses(self) -> Positions:
        losses = self._losses(SIMILAR_LOSSES)
        return losses[self.scores.similarity[losses] > 0]

    def _losses(self, most: int) -> Positions:
        return best(self.scores.similarity, most, self.scores.episodes.losses)

    @cached_property
    def _shown(self) -> list[list[Match]]:
        return self._matches(*self._ranked, self._similar_losses)

    def _matches(self, *groups: Positions) -> list[list[Match]]:
        """Describe the episodes of each group. One query loads the trades of them all."""
        scores, positions = self.scores, np.concatenate(groups)
        keys, rows = scores.episodes.ids(positions), Rows.as_of(self.memory.account, self.memory.index)
        trades = {trade.key: trade for some in chunks(keys) for trade in rows.select(Trade, only=_SHOWN, key__in=some)}
        parts, likeness = _by_episode(scores.parts(positions)), _by_episode(scores.likeness(positions))
        matches = (
            Match(
                key,
                scores.total.item(at),
                next(parts),
                next(likeness, {}),
                [word for word, hit in scores.hits.items() if hit[at]],
                trade=trades[key],
            )
            for key, at in zip(keys, positions.tolist(), strict=True)
        )
        return [list(islice(matches, len(group))) for group in groups]


def _by_episode(parts: dict[str, Floats]) -> Iterator[dict[str, float]]:
    """Round some columns and yield their rows. There are none if there is no column."""
    for row in np.array(list(parts.values())).T.round(PLACES).tolist():
        yield dict(zip(parts, row, strict=True))


@dataclass(frozen=True)
class Shown:
    """What a reply holds of a recollection. The ledger keeps this, and a decision's Frameworks come from it."""

    memories: list[Match]
    losses: list[Match]
    methodologies: list[Methodology]
    notes: list[Note]
    cases: list[RoleCase]

    @classmethod
    def in_full(cls, found: Recollection) -> "Shown":
        methodologies = [one for one, _ in found.methodologies]
        return cls(found.memories, found.similar_losses, methodologies, found.notes, found.cases)


def recall(
    *,
    account: Account,
    actor: Actor,
    query: RecallQuery,
    idempotency_key: str | None = None,
    show: Callable[[Recollection], Shown] = Shown.in_full,
) -> tuple[Recollection, Entry, bool]:
    """What came to mind, the entry that says so, and whether that was there before."""
    actor.require(Right.RECALL, account)
    # Scored before the lock is taken, so that writers do not wait. The fact names the index that it saw.
    found, digest = Recollection.of(account, query), query.digest()
    chosen = show(found)
    shown: dict[str, Any] = {
        "memories": [_kept(match) for match in chosen.memories],
        "similar_losses": [_kept(match) for match in chosen.losses],
        "base_rate": found.base_rate_in_words,
        "methodologies": [Framework(name=one.name, version=one.version) for one in chosen.methodologies],
        "notes": [note.key for note in chosen.notes],
        "cases": [case.key for case in chosen.cases] or None,
        "method": found.method,
        "model": found.matching.model,
        "without_vector": found.matching.without_vector,
        "last_vector": found.matching.last_vector,
        "method_warnings": found.method_warnings or None,
    }
    with writing(account, actor, Right.RECALL) as writer:
        first = answered_under(writer, idempotency_key, digest)
        if first is None:
            fact = RecallMade(
                **shown,
                recall_id=f"RC-{writer.log.next_index}",
                symbol=query.symbol or "",
                mode=query.mode,
                query=strict_json.dumps(_as_asked(query)),
                seen=found.memory.index,
                now=found.memory.now,
                scored=len(found.scores.episodes),
                request_digest=digest,
                idempotency_key=idempotency_key,
                hindsight=query.searches_hindsight or None,
                warnings=query.cautions,
            )
            return found, writer.record(fact), False
    made = RecallMade.model_validate(first.body)
    return replace(Recollection.of(account, query, made.seen, made.now), repeats=made), first, True


def _as_asked(query: RecallQuery) -> dict[str, Any]:
    sent = query.model_fields_set
    asked = {name: value for name, value in vars(query).items() if name in sent} | (query.model_extra or {})
    return asked | {name: asked[name].isoformat() for name in ("at", "as_of") if asked.get(name)}


def _kept(match: Match) -> Recalled:
    shown: dict[str, Any] = {"memory_id": match.memory_id, "memory_type": match.memory_type}
    if trade := match.trade:
        shown |= {"pnl": trade.net_pnl, "currency": trade.currency, "pnl_r": trade.r, "result": trade.result}
    if match.belief:
        shown["proposition"] = match.belief.proposition
    return Recalled(
        score=Decimal(f"{match.score:.6f}"), similarity=Decimal(f"{match.parts['similarity']:.6f}"), **shown
    )
