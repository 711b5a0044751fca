from typing import Any

from audit.epochs import Epoch
from memory.management import base


class Command(base.AccountCommand):
    help = "Print the key that verifies checkpoints and evidence packs."

    def run(self, **options: Any) -> None:
        key = Epoch.of(self.account.log).verifier_key
        self.result({"origin": key.name, "key": str(key)}, str(key))
