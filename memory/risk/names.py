"""The names that an account knows, so that a form can offer them and a misspelt one can be noticed."""

from collections.abc import Callable, Iterable

from memory import sessions
from memory.facts.cache import LedgerCache
from memory.models import Account, Token, Trade, TradedSymbol
from memory.spelling import each_once, name_key
from memory.words import TokenKind

RECENT_TRADES = 20_000  # a large account is not read whole for the sake of a few names

_Names = frozenset[tuple[str, str]]  # a column of a trade, and a name in it
_COLUMNS = ("agent", "session", "strategy")


class _Traded(LedgerCache[None, _Names]):
    def load(self, account: Account, question: None, index: int) -> _Names:
        return self.advance(frozenset(), account, question, -1, index)

    def advance(self, names: _Names, account: Account, question: None, since: int, index: int) -> _Names:
        begun = Trade.objects.filter(account=account, valid_from__gt=since).order_by("-valid_from")
        rows = set(begun.values_list(*_COLUMNS)[:RECENT_TRADES])
        return names.union(pair for row in rows for pair in zip(_COLUMNS, row, strict=True))


_traded = _Traded()


def known_agents(account: Account) -> list[str]:
    """Return those that have had a token that writes, and those of recent trades."""
    tokens = Token.objects.current().filter(account=account).exclude(kind__in=(TokenKind.READER, TokenKind.MONITOR))
    return _listed([*tokens.values_list("agent", flat=True), *_in_trades(account, "agent")], str.casefold)


def known_sessions(account: Account) -> list[str]:
    return _listed([*sessions.STANDARD, *_in_trades(account, "session")], sessions.key)


def known_strategies(account: Account) -> list[str]:
    return _listed(_in_trades(account, "strategy"), name_key)


def known_symbols(account: Account) -> list[str]:
    return _listed(TradedSymbol.objects.current().filter(account=account).values_list("symbol", flat=True), str)


def _in_trades(account: Account, column: str) -> list[str]:
    return sorted(name for of, name in _traded.get(account, None) if of == column)


def _listed(names: Iterable[str], key: Callable[[str], str]) -> list[str]:
    return sorted(each_once(filter(None, names), key), key=str.casefold)
