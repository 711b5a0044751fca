from audit.proofs.entry import Entry
from memory.amounts import rounded
from memory.facts.base import Amount, Fact, Moment, Part, projects
from memory.facts.rows import Rows
from memory.inputs.schema import digest_of
from memory.models import ReflectionReport


class Summary(Part):
    """Counts and ratios are of the trades that closed in the period. `net_pnl` is in `currency` alone."""

    total_trades: int
    winners: int
    losers: int
    breakeven: int
    net_pnl: Amount
    currency: str
    net_by_currency: dict[str, Amount]
    open_net: dict[str, Amount] | None = None  # the part of net that open positions realised
    loose_funding: dict[str, Amount] | None = None  # the part that is funding in no position
    win_rate: Amount | None = None
    avg_r: Amount | None = None
    grades: dict[str, int]
    left_out: dict[str, int]

    @property
    def exact_win_rate(self) -> float | None:
        """Older reports hold `win_rate` to four places, and rounding that again can move a digit."""
        with_result = self.winners + self.losers + self.breakeven
        return self.winners / with_result if with_result else None


class ReportedPattern(Part):
    pattern_id: str
    type: str
    status: str
    retired: bool
    segment: dict[str, str]
    explained_by: dict[str, str] | None = None
    description: str
    evidence: list[str]
    evidence_count: int
    confidence: Amount
    recommendation: str


class ReportedAdjustment(Part):
    adjustment_id: str
    parameter: str
    old_value: Amount
    new_value: Amount
    reason: str
    status: str  # a review status, or lifted


class Content(Part):
    report_type: str
    mode: str
    period_start: Moment
    period_end: Moment
    summary: Summary
    segments_searched: int
    search: str
    patterns: list[ReportedPattern]
    risk_adjustments: list[ReportedAdjustment]
    action_items: list[str]

    @property
    def digest(self) -> str:
        """Ratios count to four places, as older reports hold them, so that more digits alone make no new version."""
        ratios = {name: rounded(value, 4) for name, value in self.summary if name in ("win_rate", "avg_r") and value}
        return digest_of(self.model_copy(update={"summary": self.summary.model_copy(update=ratios)}).body())


class ReportWritten(Fact):
    KIND = "report.written"

    report_id: str
    version: int
    seen: int  # the last entry that it took into account
    digest: str
    content: Content


@projects(ReportWritten)
def _put(rows: Rows, fact: ReportWritten, entry: Entry) -> None:
    values = dict(fact.content.summary) | dict(fact.content) | dict(fact)
    shown = {name: value for name, value in values.items() if name in ReflectionReport.content_fields()}
    rows.put(ReflectionReport(key=fact.report_id, index=entry.index, generated_at=entry.recorded_at, **shown))
