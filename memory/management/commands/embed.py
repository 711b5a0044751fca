from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError

from memory.learning.meaning.embedding import embed, waiting
from memory.learning.meaning.encoder import Unusable, download, encoder
from memory.management import base
from memory.models import Account, Vector


class Command(base.AccountCommand):
    help = "Make the vectors that recall by meaning lacks, as `serve` does. It downloads the model if need be."
    account_help = "default: every account that is not archived"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--afresh", action="store_true", help="first delete the stored vectors, of every model")

    def run(self, afresh: bool, **options: Any) -> None:
        if not settings.EMBEDDINGS:
            raise CommandError("Set TRADEMEMORY_EMBEDDINGS to 1, or to a model's name or folder.")
        accounts = [one for one in self.named_or_all_accounts() if "account" in options or not one.settings.archived]
        try:
            download()
            model = encoder().name
            if afresh:
                Vector.objects.filter(account__in=accounts).delete()
            made = {account.name: self._embed(account) for account in accounts}
        except Unusable as unusable:
            raise CommandError(unusable.in_full) from unusable
        lines = [f"Vectors made in {name}: {count:,}." for name, count in made.items()]
        self.result({"model": model, "made": made}, f"Model: {model}", *lines)

    def _embed(self, account: Account) -> int:
        trade_ids, made = waiting(account), 0
        with self.progress(f"Embedding {account.name}", len(trade_ids)) as advance:
            for saved in embed(account, trade_ids):
                made += saved
                for _ in range(saved):
                    advance()
        return made
