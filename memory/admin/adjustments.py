"""Where a person approves or rejects an adjustment."""

from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from audit import clock
from memory.admin.base import FactAdmin, actor_of, site, way_back
from memory.errors import Problem
from memory.learning.adjustments.reviewing import review
from memory.learning.adjustments.wording import change_in_words
from memory.models import Adjustment
from memory.words import ReviewStatus

_BUTTONS = {"approve": ReviewStatus.APPLIED, "reject": ReviewStatus.REJECTED}


@admin.register(Adjustment, site=site)
class AdjustmentAdmin(FactAdmin[Adjustment]):
    list_display = ["change", "account", "state", "reason", "mode", "__str__"]
    list_filter = [*FactAdmin.list_filter, "status"]
    actions = ["approve", "reject"]
    can_add = can_change = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Adjustment]:
        """Those that still stand. What it learned has the rest."""
        return super().get_queryset(request).filter(lifted_at=None)

    def change(self, row: Adjustment) -> str:
        return change_in_words(row)

    @admin.display(ordering="status")
    def state(self, row: Adjustment) -> str:
        if row.has_ended(clock.now()):
            return "Ended"
        if row.waits_for_person:
            return "Waits for approval"
        return "In force" if row.is_in_force(clock.now()) else row.get_status_display()

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        """Any version's address shows the adjustment as it is now. Only a decision on that version is recorded."""
        if not (object_id.isdecimal() and len(object_id) < 19):
            raise Http404
        seen = get_object_or_404(Adjustment, account__in=self.accounts(request), pk=object_id)
        row = Adjustment.objects.current().get(account=seen.account, key=seen.key)
        address = reverse("admin:memory_adjustment_change", args=[row.pk], query=request.GET)
        if request.method == "POST":
            if not self.has_edit_permission(request):
                raise PermissionDenied
            if row != seen:
                messages.error(request, f"{row.key} has changed meanwhile, so nothing was recorded. Look at it again.")
            elif (status := _BUTTONS.get(request.POST.get("do", ""))) is None:
                messages.error(request, "Press Approve or Reject.")
            elif self._review(request, row, status):
                listed = reverse("admin:memory_adjustment_changelist", query={"account__id__exact": row.account_id})
                return redirect(way_back(request) or listed)
            return redirect(address)
        if row != seen:
            return redirect(address)
        may_decide = self.has_edit_permission(request) and not row.has_ended(clock.now())
        shown = {"title": self.change(row), "row": row, "state": self.state(row), "may_decide": may_decide}
        return self.page(request, "admin/adjustment.html", **shown)

    @admin.action(description="Approve and apply the selected adjustments", permissions=["edit"])
    def approve(self, request: HttpRequest, queryset: QuerySet[Adjustment]) -> None:
        self._review_all(request, queryset, ReviewStatus.APPLIED)

    @admin.action(description="Reject the selected adjustments", permissions=["edit"])
    def reject(self, request: HttpRequest, queryset: QuerySet[Adjustment]) -> None:
        self._review_all(request, queryset, ReviewStatus.REJECTED)

    def _review_all(self, request: HttpRequest, rows: QuerySet[Adjustment], status: str) -> None:
        for row in rows:
            self._review(request, row, status)

    def _review(self, request: HttpRequest, row: Adjustment, status: str) -> bool:
        try:
            now, _, was_so = review(account=row.account, actor=actor_of(request), adjustment_id=row.key, status=status)
        except Problem as problem:
            self.message_user(request, problem.message, messages.ERROR)
            return False
        if was_so:
            self.message_user(request, f"Skipped {row.key}, which is {now.status} already.", messages.WARNING)
        else:
            self.message_user(request, f"{row.key} is {now.status}.")
        return True
