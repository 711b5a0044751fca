"""Several broker accounts, whose fills must never be netted together: in one file, or in one account here."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from memory.errors import Invalid, quoted
from memory.facts.rows import chunks
from memory.importers.reading.tables import Options
from memory.importers.report import ReadFile
from memory.importers.statement import Statement
from memory.models import Account, Fill, Import, Trade

_MOST_NAMED = 20


class WhichAccount(Invalid):
    """A form can offer `names` as a list."""

    names: Sequence[str] = ()


def chosen_account(names: Iterable[str], options: Options) -> str:
    """Return the one of a file's accounts that is to be read, or nothing if it names none."""
    found = list(dict.fromkeys(filter(None, names)))
    listed = ", ".join(quoted(name) for name in found[:_MOST_NAMED])
    wanted = options.source_account
    if not found:
        return ""
    if wanted is None and len(found) > 1:
        several = f"it has several accounts, which must not be netted together: {listed}"
        raise _refusal(f"{several}. Pick one with --source-account", found)
    if wanted is None or wanted in found:
        return wanted or found[0]
    alike = [name for name in found if name.casefold() == wanted.casefold()]
    if len(alike) != 1:
        raise _refusal(f"it has no account {quoted(wanted)}, only {listed}", found)
    return alike[0]


def _refusal(message: str, names: list[str]) -> WhichAccount:
    problem = WhichAccount(message, field="source_account")
    problem.names = names
    return problem


def kept_apart(account: Account, files: Sequence[ReadFile]) -> list[ReadFile]:
    """The first broker account that an account here meets is its own. Any other gets ids and positions of its own."""
    if not any(file.statement.account for file in files):
        return list(files)
    imports = list(Import.objects.current().filter(account=account, voided=False).only("key", "files"))
    is_apart = {
        file["account"].casefold(): bool(file.get("is_apart"))
        for one in imports
        for file in one.files
        if file.get("account")
    }
    unnamed = {one.key for one in imports if not any(file.get("account") for file in one.files)}
    kept = []
    for file in files:
        name = file.statement.account.casefold()
        if name and name not in is_apart:
            is_apart[name] = False in is_apart.values() and not _is_held_by(account, unnamed, file.statement)
        if name and is_apart[name]:
            kept.append(ReadFile(file.source.model_copy(update={"is_apart": True}), _set_apart(file.statement)))
        else:
            kept.append(file)
    return kept


def _is_held_by(account: Account, imports: set[str], statement: Statement) -> bool:
    """An import that did not note its broker account shows by its ids that it was of this one."""
    fills = [one.fill.fill_id for one in statement.fills]
    trades = [one.ticket.trade_id for one in statement.trades]
    return any(
        imports & set(model.objects.current().filter(account=account, key__in=some).values_list("import_id", flat=True))
        for model, keys in ((Fill, fills), (Trade, trades))
        for some in chunks(keys)
    )


def _set_apart(statement: Statement) -> Statement:
    """Copied trades are alike in every figure, so only the account's name tells their ids apart."""
    name = statement.account.casefold()
    mark = "@" + re.sub(r"[^\w.-]+", "_", name)[:40]
    fills = [
        replace(one, fill=one.fill.model_copy(update={"fill_id": one.fill.fill_id + mark, "source_account": name}))
        for one in statement.fills
    ]
    trades = [
        replace(one, ticket=one.ticket.model_copy(update={"trade_id": one.ticket.trade_id + mark}))
        for one in statement.trades
    ]
    cash = [(row, one.model_copy(update={"movement_id": one.movement_id + mark})) for row, one in statement.cash]
    warning = (
        f"another broker account was imported here before {quoted(statement.account)}. Their positions are kept apart, "
        "but totals and limits count both, and so does a trade that both files list. For separate figures, give each "
        "an account here"
    )
    return replace(statement, fills=fills, trades=trades, cash=cash, warnings=[*statement.warnings, warning])
