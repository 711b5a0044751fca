"""Who is writing, and what each kind of writer may do."""

from dataclasses import dataclass
from enum import Enum
from typing import Self

from audit.proofs.entry import Entry
from memory.errors import Forbidden
from memory.models import Account, Member, Person
from memory.words import Role, TokenKind


class Right(Enum):
    DECIDE = "record decisions and outcomes"
    CONFIRM = "preview or confirm"
    EXECUTE = "record fills and cash movements"
    ANNOTATE = "annotate trades"
    ATTEST = "attest an origin"
    LINK = "link or unlink trades"
    CORRECT = "correct what was traded"
    RECALL = "recall, which is recorded"
    PLAN = "save plans or state"
    REFLECT = "reflect or review adjustments"
    NOTE = "save notes"
    TIGHTEN = "change limits"
    PRICE = "record prices"
    TEACH = "save methodologies"
    EVALUATE = "record evaluation runs"
    PROMOTE = "promote runs"
    IMPORT = "import statements"
    EDIT = "edit notes and limits"
    HALT = "halt or resume trading"
    OVERSEE = "sign off breaches, or lift a halt that no trader made"
    VOID = "void records"
    MANAGE = "manage accounts and tokens"


RUNNER = "runner"
CONNECTION = "connection"
TRUSTED_LOCAL = "trust-local"  # the door of clients without a token
HOOK = "hook"  # the door of alerts, whose token is in their address
METRICS = "metrics"  # the door of a monitor, which sees how every account is running

_ROLES = frozenset(Role.values)
_AGENT = {Right.DECIDE, Right.EXECUTE, Right.ANNOTATE, Right.RECALL, Right.PLAN, Right.REFLECT}
_INTERVENING = {Right.HALT, Right.OVERSEE, Right.TIGHTEN}  # what an owner may allow a risk manager
_RIGHTS: dict[str, set[Right]] = {
    Role.OWNER: set(Right),
    Role.TRADER: set(Right) - {Right.MANAGE, Right.OVERSEE},
    Role.RISK_MANAGER: set(),
    TokenKind.BOT: _AGENT,
    TokenKind.ASSISTANT: _AGENT | {Right.CONFIRM, Right.TEACH, Right.NOTE, Right.TIGHTEN},
    TokenKind.FEED: {Right.EXECUTE, Right.PRICE, Right.RECALL},
    RUNNER: {Right.EVALUATE, Right.PRICE, Right.REFLECT, Right.HALT},
    CONNECTION: {Right.IMPORT, Right.PRICE},
    TokenKind.READER: set(),
    TokenKind.HOOK: {Right.DECIDE, Right.EXECUTE},
    TokenKind.MONITOR: set(),
}


@dataclass(frozen=True)
class Actor:
    name: str
    kind: str  # a person's role, an agent's token kind, RUNNER or CONNECTION
    via: str  # the door: api, admin, command, ...
    token_id: str = ""
    intervenes: bool = False  # a risk manager whom an owner has allowed to act

    @classmethod
    def person(cls, person: Person, via: str) -> Self:
        return cls(person.username, person.role, via, intervenes=person.may_intervene)

    @classmethod
    def of(cls, entry: Entry) -> Self:
        return cls(entry.actor["name"], entry.actor["kind"], entry.actor["via"], entry.actor.get("token", ""))

    @property
    def is_person(self) -> bool:
        return self.kind in _ROLES

    @property
    def is_bound_by_limits(self) -> bool:
        """Whether it is a program that decides trades, and so would gain by looser limits."""
        return self.kind in (TokenKind.BOT, TokenKind.ASSISTANT, TokenKind.HOOK)

    @property
    def agent(self) -> str:
        """A connection brings the account's own trades, as a person's import does."""
        return "" if self.is_person or self.kind == CONNECTION else self.name

    def signature(self) -> dict[str, str]:
        """The actor as the ledger names it."""
        fields = {"name": self.name, "kind": str(self.kind), "via": self.via, "token": self.token_id}
        return {name: value for name, value in fields.items() if value}

    def may(self, right: Right) -> bool:
        is_allowed = self.kind == Role.RISK_MANAGER and self.intervenes
        return right in (_INTERVENING if is_allowed else _RIGHTS[self.kind])

    def require(self, right: Right, account: Account | None = None) -> None:
        if not self.may(right):
            who = Role(self.kind).label.lower() if self.is_person else f"{self.kind} token"
            raise Forbidden(f"A{'n' if who[0] in 'ao' else ''} {who} may not {right.value}.")
        if account and self.kind == Role.TRADER:
            members = Member.objects.current().filter(account=account, active=True)
            if not members.filter(key=self.name).exists():
                raise Forbidden(f"{self.name} does not belong to this account.")
