from argparse import ArgumentParser
from typing import Any

from memory.management import base
from memory.recording.signing_off import in_words, sign_off_trades


class Command(base.AccountCommand):
    help = "Record that a person has reviewed the breaches of these trades: of all of them, or of none."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("trade_ids", metavar="TRADE_ID", nargs="+")
        parser.add_argument("--comment", metavar="TEXT", required=True, help="what was found, or what was done")

    def run(self, trade_ids: list[str], comment: str, **options: Any) -> None:
        signed = sign_off_trades(account=self.account, actor=self.actor, trade_ids=trade_ids, comment=comment)
        described = [{"trade_id": one.trade_id, "limit": one.limit, "message": one.message} for one in signed]
        self.result(
            {"signed_off": described}, in_words(signed), *(f"  {one.trade_id}: {one.message}" for one in signed)
        )
