"""Where a person approves or rejects an adjustment."""

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from audit import clock
from memory.admin.base import FactAdmin, actor_of, site
from memory.errors import Problem
from memory.learning.adjustments.reviewing import review
from memory.learning.adjustments.wording import change_in_words
from memory.models import Adjustment
from memory.words import ReviewStatus


@admin.register(Adjustment, site=site)
class AdjustmentAdmin(FactAdmin[Adjustment]):
    list_display = ["__str__", "account", "status", "in_force", "change", "reason", "mode"]
    list_filter = [*FactAdmin.list_filter, "status"]
    fields = ["account", "mode", "change", "reason", "recovery", "status", "reviewed_by", "applied_at"]
    actions = ["approve", "reject"]
    can_add = can_change = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Adjustment]:
        """Those that still stand. What it learned has the rest."""
        return super().get_queryset(request).filter(lifted_at=None)

    def change(self, row: Adjustment) -> str:
        return change_in_words(row)

    @admin.display(boolean=True)
    def in_force(self, row: Adjustment) -> bool:
        return row.is_in_force(clock.now())

    @admin.action(description="Approve and apply the selected adjustments", permissions=["edit"])
    def approve(self, request: HttpRequest, queryset: QuerySet[Adjustment]) -> None:
        self._review(request, queryset, ReviewStatus.APPLIED)

    @admin.action(description="Reject the selected adjustments", permissions=["edit"])
    def reject(self, request: HttpRequest, queryset: QuerySet[Adjustment]) -> None:
        self._review(request, queryset, ReviewStatus.REJECTED)

    def _review(self, request: HttpRequest, rows: QuerySet[Adjustment], status: str) -> None:
        for row in rows:
            try:
                review(account=row.account, actor=actor_of(request), adjustment_id=row.key, status=status)
                self.message_user(request, f"{row.key} is {status}.")
            except Problem as problem:
                self.message_user(request, problem.message, messages.ERROR)
