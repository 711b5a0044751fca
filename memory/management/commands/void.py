from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from django.db import transaction

from memory.amounts import by_currency, counted
from memory.evaluation.prices.store import void_prices
from memory.management import base
from memory.models import Import, PriceBatch
from memory.recording.holdings import holdings_of
from memory.recording.voids import Void, void


class Command(base.AccountCommand):
    help = "Withdraw an import, a trade, an outcome, a fill, a cash movement or candles."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("id", metavar="ID", help="its id")
        parser.add_argument("--reason", metavar="TEXT", required=True)
        parser.add_argument("--dry-run", action="store_true", help="say what it holds, and void nothing")
        only = parser.add_mutually_exclusive_group()
        only.add_argument(
            "--outcome", dest="only", action="store_const", const="outcome", help="only this trade's outcome"
        )
        for kind in ("trade", "fill", "movement"):
            only.add_argument(
                f"--{kind}", dest="only", action="store_const", const=kind, help=f"ID is that of a {kind}"
            )

    def run(self, dry_run: bool, **options: Any) -> None:
        request = Void.parse({name: options[name] for name in Void.model_fields})
        is_batch = not request.only and PriceBatch.objects.filter(account=self.account, key=request.id.upper()).exists()
        with transaction.atomic():
            done, text = self._void_prices(request) if is_batch else self._void(request)
            transaction.set_rollback(dry_run)
        if dry_run:
            self.result(done | {"receipt": None}, f"Dry run, nothing stored. It would void {text}")
        else:
            self.result(done, f"Voided {text}")

    def _void_prices(self, request: Void) -> tuple[dict[str, Any], str]:
        batch, entry = void_prices(account=self.account, actor=self.actor, batch_id=request.id, reason=request.reason)
        done = {"id": batch.key, "what": "prices", "candles": batch.count, "receipt": asdict(entry.receipt)}
        return done, f"{batch.count:,} candles of {batch.symbol}. Runs that used them no longer count."

    def _void(self, request: Void) -> tuple[dict[str, Any], str]:
        record = Import.objects.current().filter(account=self.account, key=request.id.upper()).first()
        held = holdings_of(record) if record and not request.only else None
        voided = void(account=self.account, actor=self.actor, request=request)
        done = {"id": request.id} | asdict(voided)
        affected = (
            f"the {voided.what} ({request.id}): {counted(voided.trades, 'trade')}, net {by_currency(voided.net_pnl)}."
        )
        if held is None:
            return done, affected
        days = {"first_day": held.first_day and str(held.first_day), "last_day": held.last_day and str(held.last_day)}
        lines = [affected, f"{', '.join(held.files)}: {held}.", held.what_is_kept]
        return done | {"held": asdict(held) | days}, "\n  ".join(filter(None, lines))
