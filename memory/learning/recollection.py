"""What a query brings to mind: every eligible memory is scored against it."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
from django.conf import settings

from audit import ledger
from memory import sessions, words
from memory.facts.rows import Rows, chunks
from memory.journal.atr_bands import atr_band
from memory.journal.meanings import terms_in
from memory.journal.setups import Setup, regime_parts
from memory.learning import guidance
from memory.learning.cases import roles
from memory.learning.cases.role_cases import standing_cases
from memory.learning.conditions import Reading
from memory.learning.episodes import WEIGHTS, Episodes, episodes_of
from memory.learning.facts import RecallMade
from memory.learning.lessons import with_findings
from memory.learning.meaning.method import Method, MethodName, method_again, method_for
from memory.learning.plans import Checked, check_plans
from memory.learning.recall_query import HINDSIGHT, RecallQuery
from memory.learning.scope import Memory
from memory.learning.scoring import Scores, best
from memory.learning.semantic import Belief, band_beliefs, beliefs, in_words
from memory.models import Account, Methodology, Note, RoleCase, Trade
from memory.performance.figures import Figures
from memory.performance.frames import Floats, Positions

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
        first, rest = (_at(positions, self._shown) for positions in self._ranked)
        return (first + sorted(rest + self.knowledge, key=lambda match: -round(match.score, 12)))[: self.query.limit]

    @cached_property
    def similar_losses(self) -> list[Match]:
        return _at(self._similar_losses, self._shown)

    def nearest(self, most: int) -> tuple[list[Match], list[Match]]:
        """Return the wins and the losses that are most alike, whatever their size or age."""
        similarity, episodes = self.scores.similarity, self.scores.episodes
        sides = [best(similarity, most, np.flatnonzero(episodes.column(side))) for side in ("won", "lost")]
        wins, losses = (side[similarity[side] > 0] for side in sides)
        matches = self._matches(wins, losses)
        return _at(wins, matches), _at(losses, matches)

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
    def _shown(self) -> dict[int, Match]:
        return self._matches(*self._ranked, self._similar_losses)

    def _matches(self, *groups: Positions) -> dict[int, Match]:
        """Describe some episodes, by position. One query loads the trades of them all."""
        scores, positions = self.scores, np.concatenate(groups)
        keys, rows = scores.episodes.ids(positions), Rows.as_of(self.memory.account, self.memory.index)
        trades = {trade.key: trade for some in chunks(keys) for trade in rows.select(Trade, only=_SHOWN, key__in=some)}
        parts, likeness = _rounded(scores.parts(positions)), _rounded(scores.likeness(positions))
        matches = {}
        for number, at in enumerate(positions.tolist()):
            matches[at] = Match(
                keys[number],
                scores.total.item(at),
                {name: column[number] for name, column in parts.items()},
                {name: column[number] for name, column in likeness.items()},
                [word for word, hit in scores.hits.items() if hit[at]],
                trade=trades[keys[number]],
            )
        return matches


def _rounded(columns: dict[str, Floats]) -> dict[str, list[float]]:
    return dict(zip(columns, np.array(list(columns.values())).round(PLACES).tolist(), strict=True))


def _at(positions: Positions, matches: dict[int, Match]) -> list[Match]:
    return [matches[at] for at in positions.tolist()]
