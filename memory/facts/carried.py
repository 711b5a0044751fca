"""What one writer hands to the next in this process, so that a decision need not read its account afresh."""

import threading
from collections.abc import Callable, Hashable, Iterable
from decimal import Decimal
from typing import Any, TypeVar

from audit.proofs.entry import Receipt
from audit.tables import table_of
from memory.amounts import EXACT, ZERO
from memory.facts.head import Head
from memory.facts.totals import Total
from memory.models import Account, Projection

T = TypeVar("T")
Answers = dict[tuple[type[Projection], Hashable], Any]

MOST_TOTALS = 2000
MOST_ANSWERS = 100
MOST_ENTRIES_BEHIND = 20_000

_answers: dict[int, tuple[Head, Answers]] = {}
_totals: dict[tuple[int, Total], tuple[Head, Decimal]] = {}  # the oldest comes first
_keeping = threading.Lock()


class Carried:
    """For a writer that holds the log's lock, and has stored nothing yet.

    Each thing is kept with the head at which it held. If that transaction never commits, no head will match it.
    """

    def __init__(self, account: Account) -> None:
        self.account, self.head = account, Head.of(account)
        head, answers = _answers.get(account.pk, (None, {}))
        self._answers: Answers = answers if head == self.head and len(answers) < MOST_ANSWERS else {}

    def answer(self, model: type[Projection], question: Hashable, read: Callable[[], T]) -> T:
        """It holds until a row of the model changes, or another process writes."""
        if (model, question) not in self._answers:
            self._answers[model, question] = read()
        answer: T = self._answers[model, question]
        return answer

    def total(self, total: Total, afresh: Callable[[], Decimal]) -> Decimal:
        """Topped up by ledger index."""
        head, answer = _totals.get((self.account.pk, total), (None, ZERO))
        if head == self.head:
            return answer
        if head and self.head.index - head.index <= MOST_ENTRIES_BEHIND and self.head.follows(head, self.account):
            answer = EXACT.add(answer, self._change_since(head.index, total))
        else:
            answer = afresh()
        self._keep(self.head, {total: answer})
        return answer

    def hand_on(self, last: Receipt, changed: Iterable[type[Projection]], totals: dict[Total, Decimal]) -> None:
        head, stale = Head(self.head.generation, last.index, last.leaf_hash), set(changed)
        _answers[self.account.pk] = head, {key: one for key, one in self._answers.items() if key[0] not in stale}
        self._keep(head, totals)

    def _keep(self, head: Head, totals: dict[Total, Decimal]) -> None:
        with _keeping:
            for total, answer in totals.items():
                _totals.pop((self.account.pk, total), None)
                _totals[self.account.pk, total] = head, answer
            while len(_totals) > MOST_TOTALS:
                del _totals[next(iter(_totals))]

    def _change_since(self, index: int, total: Total) -> Decimal:
        """The versions that began since, less those that ended. Only the range is left to the database's index."""
        table, change, names = table_of(total.model), ZERO, tuple(sorted(total.fields | {total.field or "key"}))
        for edge, apply in (("valid_from__gt", EXACT.add), ("valid_to__gt", EXACT.subtract)):
            for row in table.values(names, table.where(account_id=self.account.pk, **{edge: index})):
                change = apply(change, total.share(dict(zip(names, row, strict=True))))
        return change
