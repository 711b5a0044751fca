"""Role cases as a recall returns them, under all that outranks them."""

from typing import Literal

from pydantic import BaseModel, Field

from memory.learning.cases.roles import SAFETY_RULES
from memory.learning.recollection import Recollection
from memory.models import RoleCase
from memory.operations.base import Output
from memory.risk import wording
from memory.risk.limits import Limits
from memory.words import NoteType


class Judgement(Output):
    """A model's opinion."""

    model: str
    cause: str
    explanation: str


class Case(Output):
    trade_id: str
    roles: list[str]
    situation: str
    outcome: str
    lesson: str
    grade: str | None
    assessment: str
    judgement: Judgement | None


class Guidance(BaseModel):
    rank: int = Field(description="Where two disagree, the lower rank wins.")
    source: Literal["safety_rules", "standing_instructions", "user_constraints", "role_cases"]
    items: list[str]


def described(case: RoleCase) -> Case:
    judgement = Judgement.of(case, model=case.judge_model) if case.cause else None
    return Case.of(case, trade_id=case.key, grade=case.grade or None, judgement=judgement)


def precedence(found: Recollection, limits: Limits) -> list[Guidance]:
    def stated(fact_type: str) -> list[str]:
        return [note.statement for note in found.notes if note.fact_type == fact_type]

    rules = [f"{rule.name}: {rule.value}" for rule in wording.rules(limits.stored()).values()]
    sources = {
        "safety_rules": SAFETY_RULES,
        "standing_instructions": stated(NoteType.STANDING_INSTRUCTION),
        "user_constraints": stated(NoteType.CONSTRAINT) + rules,
        "role_cases": [" ".join([case.situation, case.outcome, case.lesson]).strip() for case in found.cases],
    }
    return [Guidance(rank=rank, source=name, items=items) for rank, (name, items) in enumerate(sources.items(), 1)]
