"""Holding the stored rows to what a pack's entries give."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from audit.proofs.entry import Entry
from memory.facts.rows import CHUNK, Read, chunks
from memory.models import Account, Trade
from memory.replay.damage import STUMBLES, unreadable_value
from memory.replay.differences import differing, named
from memory.replay.pack_totals import (
    Chosen,
    ResultsByMode,
    converted_lines_of,
    lines_of,
    replayed,
    scratch_account,
    tally_of,
)

_FIGURES = ("net_pnl", "status", "currency", "mode", "at", "symbol", "strategy_key")


@dataclass(frozen=True)
class Count:
    tally: ResultsByMode  # from the entries alone
    difference: str  # the first way in which the stored rows differ, if they do


def count_against_rows(account: Account, chosen: Chosen, index: int, entries: Iterable[Entry], read: Read) -> Count:
    with replayed(entries, read) as scratch:
        tally = tally_of(scratch_account(), chosen, using=scratch)
        counted = Trade.objects.filter(status__in=Trade.COUNTED)
        logged = chosen.among(counted.using(scratch).current())
        stored = Trade.objects.as_of(index).filter(account=account)
        try:
            difference = (
                _changed(logged, stored)
                or _surplus(logged, chosen.among(stored.filter(status__in=Trade.COUNTED)))
                or _other_total(tally, tally_of(account, chosen, index))
            )
        except STUMBLES as error:
            difference = unreadable_value(account) or f"the stored rows cannot be read ({error})"
    return Count(tally, difference)


def _changed(logged: QuerySet[Trade], stored: QuerySet[Trade]) -> str:
    for part in chunks(logged.values("key", *_FIGURES).iterator(CHUNK)):
        near = stored.filter(key__in=[row["key"] for row in part]).values("key", *_FIGURES)
        shown: dict[str, Any] = {row["key"]: row for row in near}
        for row in part:
            key = row["key"]
            if key not in shown:
                return f"{named(Trade, key)} is missing, though the ledger implies it"
            for name in _FIGURES:
                if shown[key][name] != row[name]:
                    return differing(Trade, key, name, shown[key][name], row[name])
    return ""


def _surplus(logged: QuerySet[Trade], stored: QuerySet[Trade]) -> str:
    if stored.count() == logged.count():
        return ""
    for keys in chunks(stored.values_list("key", flat=True).iterator(CHUNK)):
        if others := set(keys).difference(logged.filter(key__in=keys).values_list("key", flat=True)):
            return f"{named(Trade, min(others))} is stored among the pack's trades, and the ledger leaves it out"
    return f"{stored.count()} of the pack's trades are stored, but the ledger gives {logged.count()}"


def _other_total(logged: ResultsByMode, stored: ResultsByMode) -> str:
    for lines in (lines_of, converted_lines_of):
        if lines(stored) != lines(logged):
            return f"the stored rows give {'; '.join(lines(stored))}, but the ledger gives {'; '.join(lines(logged))}"
    return ""
