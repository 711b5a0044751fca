from typing import Any

from memory.management.halts import HaltCommand, described
from memory.risk import halt_wording
from memory.risk.halts import resume


class Command(HaltCommand):
    help = "Lift the halt of an agent, or that of the whole account. Other halts stay in force."

    def run(self, agent: str | None, reason: str, **options: Any) -> None:
        remaining = resume(account=self.account, actor=self.actor, agent=agent or "", reason=reason)
        data = {"agent": agent, "remaining": [described(one) for one in remaining]}
        self.result(data, halt_wording.resumed(agent or "", remaining))
