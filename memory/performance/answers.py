"""Keeping what was worked out from a selection's results, until one of the account's results changes."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import wraps
from inspect import signature
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from memory.facts.cache import LedgerCache
from memory.models import Account
from memory.performance.trade_table import table_of
from memory.selection.trades import Selection

P = ParamSpec("P")
T = TypeVar("T")

_SMALL = 1_000_000  # bytes, taken for an answer that does not give its size, so that many of them are bounded too


class _Call(NamedTuple):
    function: Callable[..., Any]
    arguments: tuple[Hashable, ...]
    takes_earlier: bool


class _Answers(LedgerCache[_Call, Any]):
    capacity = 160 * 2**20

    def load(self, account: Account, question: _Call, index: int) -> Any:
        return question.function(*question.arguments)

    def advance(self, answer: Any, account: Account, question: _Call, since: int, index: int) -> Any:
        return question.function(*question.arguments, earlier=answer) if question.takes_earlier else None

    def weigh(self, answer: Any) -> int:
        return _SMALL + getattr(answer, "nbytes", 0)


_answers = _Answers()


def until_results_change(function: Callable[Concatenate[Selection, P], T]) -> Callable[Concatenate[Selection, P], T]:
    """Keep a function's answers. It may read closed trades, realised money, cash, rates and the selection's settings.

    Pass its arguments by position, and never change what it returns. If it has a parameter `earlier`, that is given
    its answer from before the change, from which it may take what it finds to be still true.
    """
    takes_earlier = "earlier" in signature(function).parameters

    @wraps(function)
    def kept(selection: Selection, /, *arguments: Any) -> Any:
        head = table_of(selection.account).last_change(selection, of_results=True)
        call = _Call(function, (replace(selection, index=head.index), *arguments), takes_earlier)
        return _answers.get(selection.account, call, head)

    return kept  # type: ignore[return-value]
