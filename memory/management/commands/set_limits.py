from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from memory.inputs import strict_json
from memory.inputs.files import read_file
from memory.management import base
from memory.risk.idle_limits import limit_warnings
from memory.risk.limits import Limits, Scope, set_limits
from memory.risk.wording import rules

MAX_FILE_BYTES = 2**20


class Command(base.AccountCommand):
    help = "Set an account's limits from a JSON file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="limits that it leaves out stay, and null removes one")
        parser.add_argument("--agent", help="narrow these limits to one agent")
        parser.add_argument("--symbol", help="narrow these limits to one symbol")
        parser.add_argument("--replace", action="store_true", help="remove the limits that the file leaves out")

    def run(self, file: Path, agent: str | None, symbol: str | None, replace: bool, **options: Any) -> None:
        changes = strict_json.loads(read_file(file, MAX_FILE_BYTES))
        scope = Scope.parse({"agent": agent, "symbol": symbol})
        row = set_limits(account=self.account, actor=self.actor, changes=changes, scope=scope, replace=replace)
        lines = [f"  {rule.name}: {rule.value}" for rule in rules(row.limits).values()]
        limits = Limits.parse(row.limits).model_dump(exclude_defaults=True)
        warnings = limit_warnings(self.account, row)
        heading, cautions = f"Limits of {self.account}, for {row}:", [f"Warning: {one}" for one in warnings]
        self.result(dict(scope) | {"limits": limits, "warnings": warnings}, heading, *lines or ["  none"], *cautions)
