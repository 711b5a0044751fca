from typing import Any

from memory.management.halts import HaltCommand, described
from memory.risk import halt_wording
from memory.risk.halts import halt


class Command(HaltCommand):
    help = "Refuse the entries of an agent, or of the whole account, until `resume`. It cancels no order."

    def run(self, agent: str | None, reason: str, **options: Any) -> None:
        standing, was_in_force = halt(account=self.account, actor=self.actor, agent=agent or "", reason=reason)
        warnings = halt_wording.warnings(self.account, standing)
        for warning in warnings:
            self.warn(warning)
        data = described(standing) | {"already_halted": was_in_force, "warnings": warnings}
        self.result(data, halt_wording.halted(standing, was_in_force=was_in_force))
