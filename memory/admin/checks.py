"""Starting a check of an account. It records nothing, so whoever may see the account may start one."""

from typing import Any

from memory.admin.account_page import AccountPage
from memory.admin.base import person_of, site
from memory.errors import Conflict
from memory.replay.integrity import Integrity
from memory.replay.verify import ask_for_check


@site.add_page
class CheckPage(AccountPage):
    name = "check"
    title = "Check the ledger"
    right = None

    def content(self) -> dict[str, Any]:
        return {"verification": Integrity.of(self.account)}

    def act(self) -> str:
        done = ask_for_check(self.account, person_of(self.request).username)
        if done is None:
            return "The check will start within a minute. A large account takes several, and Audit shows the result."
        if done.fault:
            raise Conflict(f"The check failed: {done.fault}.")
        return f"The check passed: all {done.size:,} entries, and every row that they imply."
