"""What the Audit tab lets a person take away: a checkpoint, an evidence pack, or the decision records."""

import tempfile
from contextlib import ExitStack, suppress
from typing import Any

from django.http import FileResponse, HttpResponse, HttpResponseBase
from django.shortcuts import render

from audit import checkpoint_files, checkpoints, epochs
from audit.errors import Fault
from audit.models import CheckRequest, Failure
from memory.advice import for_browser
from memory.errors import Invalid, Problem
from memory.jobs.stamping import stamping_of
from memory.models import Account
from memory.models.base import past
from memory.operations.exports import ExportQuery, download_headers, export
from memory.pages.base import Page
from memory.pages.steps import steps_at
from memory.replay.fetches import Fetches, note_fetch
from memory.replay.packs import PackFilters, write_pack


def integrity_of(account: Account) -> dict[str, Any]:
    began = account.log.entries.filter(kind=epochs.KIND).order_by("-index").values_list("index", flat=True)
    context: dict[str, Any] = {"epochs": steps_at(account, list(began))}
    context["failures"] = Failure.objects.filter(log_name=account.name).order_by("-pk")
    context["asked"] = CheckRequest.objects.filter(log_id=account.log_id).first()
    context["fetches"] = Fetches.of(account)
    with suppress(Fault, OSError):
        context["key"] = epochs.Epoch.of(account.log).verifier_key
        for last in checkpoint_files.kept(account.name)[-1:]:
            context |= {"checkpoint": last.read(), "signed_at": last.written_at}
        context |= stamping_of(account)
    return context


class Download(Page):
    name = "audit"
    is_a_file = True

    def respond(self) -> HttpResponseBase:
        asked = self.request.GET.dict()
        try:
            if asked.get("format") == "checkpoint":
                return self._checkpoint()
            if asked.get("format") == "pack":
                return self._pack(PackFilters.parse(asked))
            return self._records(ExportQuery.parse(asked))
        except Problem as problem:
            return self._failed(for_browser(problem.message), problem.status)
        except Fault as fault:
            return self._failed(f"Nothing is signed, because {fault}.", 409)

    def _failed(self, message: str, status: int) -> HttpResponse:
        return render(self.request, "error.html", {"title": "The download failed", "message": message}, status=status)

    def _checkpoint(self) -> HttpResponse:
        signed = checkpoints.sign(self.account.log_id)
        if self.request.method == "GET":
            note_fetch(self.account, signed, self.request.user.get_username())
        headers = {"Content-Disposition": f'attachment; filename="{self.account.name}-{signed.size}.checkpoint"'}
        return HttpResponse(signed.note, content_type="text/plain; charset=utf-8", headers=headers)

    def _records(self, query: ExportQuery) -> HttpResponseBase:
        return export(self.account, query, name_ending=_basis_of(query))

    def _pack(self, filters: PackFilters) -> FileResponse:
        if past.get():
            raise Invalid("A pack holds the log up to now. Give it an end date instead of as_of.")
        with ExitStack() as unless_sent:
            file = unless_sent.enter_context(tempfile.TemporaryFile())
            contents = write_pack(self.account, file, filters)
            unless_sent.pop_all()
        file.seek(0)
        name = f"{self.account.name}-{contents.checkpoint.size}{_basis_of(filters)}.evidence.txt"
        response = FileResponse(file, content_type="text/plain")
        for header, value in download_headers(name, contents.account_fault).items():
            response[header] = value
        return response


def _basis_of(asked: PackFilters | ExportQuery) -> str:
    """A CSV has nowhere but its name to say which trades its period took."""
    return f"-by-{asked.dated_by}" if asked.start or asked.end else ""
