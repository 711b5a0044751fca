"""What a person is told after a halt or a resumption, at the command line and in Memory settings alike."""

from memory.errors import quoted
from memory.models import Account, Halt
from memory.risk.names import known_agents


def halted(halt: Halt, *, was_in_force: bool) -> str:
    if was_in_force:
        return f"Nothing was changed: {halt} was already halted by {halt.halted_by}, with the reason: {halt.reason}"
    return f"Halted {halt}. Its entries are refused from now on. No order at a broker was cancelled."


def resumed(agent: str, remaining: list[Halt]) -> str:
    others = ", ".join(dict.fromkeys(map(str, remaining)))
    left = f"Still halted: {others}." if others else "No halt remains."
    return f"Lifted the halt of {Halt(agent=agent)}. {left}"


def warnings(account: Account, halt: Halt) -> list[str]:
    agents = known_agents(account)
    if not halt.agent or halt.agent.casefold() in map(str.casefold, agents):
        return []
    known = f"The account's agents are {', '.join(agents)}." if agents else "The account has no agent yet."
    return [f"No agent is named {quoted(halt.agent)}, so this halt binds nobody. {known}"]
