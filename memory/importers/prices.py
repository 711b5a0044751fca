"""Importing files of candles: read them all, then store a batch for each in one transaction."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.db import transaction

from memory.errors import Conflict, Invalid, Problem
from memory.evaluation.prices.intervals import interval_name
from memory.evaluation.prices.store import store
from memory.evaluation.prices.zone_check import zone_warnings
from memory.facts.actor import Actor, Right
from memory.facts.writing import writing
from memory.importers.candles import CandleFile, read_candles
from memory.importers.given_files import ReadingOptions
from memory.inputs import fields
from memory.inputs.schema import Input
from memory.models import Account, PriceBatch

_FEW = 5


class PriceOptions(ReadingOptions):
    interval: fields.Label | None = None


class _Named(Input):
    symbol: fields.Symbol


def parse_candles(name: str, data: bytes, options: PriceOptions) -> tuple[str, str, CandleFile]:
    """The file's name, its symbol and its candles."""
    try:
        file = read_candles(name, data, options.hints(currency=""), options.interval)
        if not file.symbol:
            raise Invalid("neither it nor its name says what symbol it is of; give --symbol", field="symbol")
        return name, _Named.parse({"symbol": file.symbol}).symbol, file
    except Problem as problem:
        raise type(problem)(
            f"{name}: {problem.message.rstrip('.')}. Nothing was imported.", field=problem.field
        ) from None


def import_candles(*, account: Account, actor: Actor, files: Sequence[tuple[str, str, CandleFile]]) -> dict[str, Any]:
    """Returns the report that `import_prices --json` prints."""
    batches: list[dict[str, Any]] = []
    skipped, warnings = [], []
    with writing(account, actor, Right.PRICE) as writer:
        for name, symbol, file in files:
            stored = store(writer, symbol, name, file.candles)
            # The rows that do not collide would land in the stored series' nights and weekends.
            if len(stored.conflicts) > max(stored.duplicates, _FEW):
                held = writer.rows.find(PriceBatch, symbol=stored.symbol, voided=False, index__lt=writer.log.start)
                earlier = ", ".join(one.key for one in held)
                raise Conflict(
                    f"{name}: {len(stored.conflicts):,} candles disagree with those stored, the first in row "
                    f"{stored.conflicts[0][0]}. Is the time zone another? To replace them, void {earlier} first."
                )
            forming = [(row, "it has not ended yet") for row in stored.forming]
            rows = sorted(file.skipped + stored.bad + stored.conflicts + forming)
            skipped += [{"file": name, "row": row, "reason": reason} for row, reason in rows]
            warnings += [f"{name}: {text}." for text in file.warnings[:5]]
            batches.append(
                {
                    "file": name,
                    "batch_id": stored.entry.body["batch_id"] if stored.entry else None,
                    "symbol": stored.symbol,
                    "candles": stored.candles,
                    "duplicates": stored.duplicates,
                    "intervals": dict(Counter(interval_name(bar.seconds) for _, bar in file.candles)),
                }
            )
    totals = {name: sum(batch[name] for batch in batches) for name in ("candles", "duplicates")}
    only = batches[0]["batch_id"] if len(batches) == 1 else None
    warnings += zone_warnings(account)
    return totals | {"batch_id": only, "batches": batches, "skipped": skipped, "warnings": warnings}


def preview_candles(*, account: Account, actor: Actor, files: Sequence[tuple[str, str, CandleFile]]) -> dict[str, Any]:
    """Returns the same report, and stores nothing."""
    with transaction.atomic():
        report = import_candles(account=account, actor=actor, files=files)
        transaction.set_rollback(True)
    return report
