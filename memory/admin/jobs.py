from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import URLPattern, path

from memory.admin.base import person_of, site
from memory.admin.upload.wording import in_form_words
from memory.jobs.registry import JOBS
from memory.models import JobState


@admin.register(JobState, site=site)
class JobAdmin(admin.ModelAdmin[JobState]):
    """The list is the only page. It is not Django's, because a job that has never run has no row."""

    def get_urls(self) -> list[URLPattern]:
        return [path("", self.admin_site.admin_view(self.changelist_view), name="memory_jobstate_changelist")]

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active and person_of(request).is_owner

    def get_model_perms(self, request: HttpRequest) -> dict[str, bool]:
        return {"view": True}

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if not self.has_module_permission(request):
            raise PermissionDenied
        jobs = []
        for job in JOBS.values():
            states: dict[str, JobState | None] = dict.fromkeys(account.name for account in job.accounts())
            states |= {state.account_name: state for state in JobState.objects.filter(job=job.name)}
            for state in filter(None, states.values()):
                state.error = in_form_words(state.error)
            jobs.append((job, states.items()))
        context = self.admin_site.each_context(request) | {"title": "Scheduled jobs", "jobs": jobs}
        return render(request, "admin/jobs.html", context)
