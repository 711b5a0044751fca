"""What a brief before a trade draws on, before it is cut to size."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field

from memory import sessions
from memory.inputs import fields
from memory.inputs.schema import digest_of
from memory.journal.backtest_runs import WITHOUT_A_CLOCK
from memory.learning.affective import form
from memory.learning.patterns.applying import Applying, applying_to
from memory.learning.patterns.observations import BANDS, bands
from memory.learning.plans import Checked
from memory.learning.recall_query import RecallQuery
from memory.learning.recollection import Match, Recollection
from memory.selection.entry_time import WEEKDAYS

USUAL_SIZE = 3000
MOST_NEAREST = 20


class BriefQuery(RecallQuery):
    limit: Annotated[fields.Count, Field(le=MOST_NEAREST)] = Field(3, description="Of the wins, and of the losses.")
    price: fields.Positive | None = Field(None, description="For the plans.")
    confidence: fields.Fraction | None = Field(None, description="For the patterns.")
    max_characters: Annotated[fields.Count, Field(ge=USUAL_SIZE, le=100_000)] = Field(
        USUAL_SIZE, description="The reply stays under this."
    )

    @property
    def cautions(self) -> list[str]:
        said = super().cautions
        if self.own_run and not self.at:
            said.append(WITHOUT_A_CLOCK)
        if not self.setup.words:
            said.append("market_context has no word to compare, so base_rate is not about a setup.")
        return said

    def digest(self, *, without: tuple[str, ...] = ()) -> str:
        """A recall with the same fields is another request."""
        return digest_of(["brief", super().digest(without=without)])


@dataclass(frozen=True)
class Briefing:
    query: BriefQuery
    found: Recollection

    @property
    def session(self) -> str:
        return self.found.scores.setup.session or sessions.session_at(self.found.memory.now)

    @property
    def strategy(self) -> str:
        return (self.query.strategy_name or "").strip()

    @cached_property
    def nearest(self) -> tuple[list[Match], list[Match]]:
        return self.found.nearest(self.query.limit)

    @cached_property
    def plans(self) -> list[Checked]:
        """Those that are triggered, and then those that nothing in the query rules out."""
        possible = [
            one for one in self.found.plans(self.query.price) if all(test.met is not False for test in one.entry)
        ]
        return sorted(possible, key=lambda one: not one.triggered)

    @cached_property
    def patterns(self) -> Applying:
        query, memory, setup = self.query, self.found.memory, self.found.scores.setup
        known = {
            "strategy": self.strategy,
            "session": self.session,
            "symbol": query.symbol or "",
            "direction": query.direction or "",
            "regime": setup.directed_regime,
            "volatility": setup.volatility,
            "weekday": WEEKDAYS[memory.now.astimezone(memory.selection.settings.zone).weekday()],
            "after_loss": "yes" if form(memory.history).has_just_lost else "no",
        }
        if query.confidence is not None:
            known["confidence"] = BANDS[bands(np.array([float(query.confidence)]))[0]]
        return applying_to(memory.history, known)
