from audit.proofs.entry import Entry
from memory.facts.actor import Actor
from memory.facts.base import Amount, Fact, Moment, Part, projects
from memory.facts.rows import Rows
from memory.journal.facts import Answered, Framework
from memory.models import Plan, Recall, SavedState
from memory.projectors.trades import remember_request


class Recalled(Part):
    """A memory as it was shown."""

    memory_id: str
    memory_type: str
    score: Amount
    similarity: Amount
    pnl: Amount | None = None
    currency: str | None = None
    pnl_r: Amount | None = None
    result: str | None = None
    proposition: str | None = None


class RecallMade(Answered):
    KIND = "recall.made"

    recall_id: str
    symbol: str  # empty if it searched them all
    mode: str
    query: str  # JSON text
    seen: int  # the last entry that it took into account
    now: Moment  # what ages were counted from
    scored: int
    memories: list[Recalled]
    similar_losses: list[Recalled]
    base_rate: str
    methodologies: list[Framework]
    notes: list[str]
    cases: list[str] | None = None  # the ids of their trades
    hindsight: bool | None = None  # it searched lessons or tags, so its base rate is no edge
    method: str | None = None  # words or meaning. An entry without one used words
    model: str | None = None
    without_vector: int | None = None
    last_vector: int | None = None  # the newest that counted, if some trades lacked one
    method_warnings: list[str] | None = None


class PlanMade(Answered):
    KIND = "plan.made"

    plan_id: str
    symbol: str
    mode: str
    trigger_type: str
    # These four are JSON text.
    trigger_condition: str
    exit_condition: str
    planned_action: str
    risk_parameters: str
    reasoning: str
    priority: Amount
    expires_at: Moment
    reads_indicators: bool = False  # an earlier plan that names one was told that it would never trigger
    unknown_fields: str | None = None
    run: str | None = None  # its entry, and that of its end, then occurred at the time on that run's clock


class PlanEnded(Fact):
    KIND = "plan.ended"

    plan_id: str
    reason: str


class StateSaved(Answered):
    KIND = "state.saved"

    agent_id: str
    state: str  # JSON text
    run: str | None = None  # its entry then occurred at the time on that run's clock


def state_key(agent_id: str, run: str | None) -> str:
    """No name holds a line break, so a run's key is never an agent's."""
    return f"{agent_id.casefold()}\n{run}" if run else agent_id.casefold()


projects(RecallMade, PlanMade, StateSaved)(remember_request)


@projects(RecallMade)
def _add_recall(rows: Rows, fact: RecallMade, entry: Entry) -> None:
    about = {"symbol": fact.symbol, "mode": fact.mode, "methodologies": entry.body["methodologies"]}
    rows.add(Recall(key=fact.recall_id, index=entry.index, **about))


@projects(PlanMade)
def _add_plan(rows: Rows, fact: PlanMade, entry: Entry) -> None:
    given = {name: value for name, value in fact if name in Plan.content_fields()} | {"run": fact.run or ""}
    created_at = entry.occurred_at if fact.run else entry.recorded_at
    rows.add(Plan(key=fact.plan_id, index=entry.index, agent=entry.actor["name"], created_at=created_at, **given))


@projects(PlanEnded)
def _end_plan(rows: Rows, fact: PlanEnded, entry: Entry) -> None:
    plan = rows.require(Plan, fact.plan_id)
    rows.put(plan.replaced(ended_at=entry.occurred_at if plan.run else entry.recorded_at, end_reason=fact.reason))


@projects(StateSaved)
def _save_state(rows: Rows, fact: StateSaved, entry: Entry) -> None:
    rows.put(SavedState(key=state_key(fact.agent_id, fact.run), index=entry.index, agent=Actor.of(entry).agent))
