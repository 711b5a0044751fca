"""Putting the sample account away."""

from typing import Any

from django.urls import reverse

from memory.accounts.accounts import configure_account
from memory.admin.account_page import AccountPage
from memory.admin.base import site
from memory.errors import Conflict
from memory.facts.actor import Right


@site.add_page
class ArchiveSamplePage(AccountPage):
    name = "archive_sample"
    title = "Archive the sample"
    is_listed = False
    right = Right.MANAGE

    def content(self) -> dict[str, Any]:
        if not self.account.settings.sample:
            raise Conflict(f"{self.account} is not a sample. An owner can archive it under Accounts.")
        return {}

    def act(self) -> str | None:
        if not self.account.settings.sample:
            return None
        configure_account(**self.by, changes={"archived": True})
        return f"The sample account {self.account} is archived. You can bring it back under Accounts."

    def afterwards(self) -> str:
        return reverse("admin:index")
