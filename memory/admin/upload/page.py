"""One request to the upload page."""

import hashlib
import re
from typing import Any, cast

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect

from memory.accounts.accounts import configure_account
from memory.admin.base import actor_of, person_of
from memory.admin.linked_account import linked_account
from memory.admin.upload.form import UploadForm
from memory.admin.upload.kinds import Kind, kind_of
from memory.admin.upload.waiting import Upload
from memory.admin.upload.wording import in_form_words
from memory.errors import Problem
from memory.importers.broker_accounts import WhichAccount
from memory.models import Account

ZONES = (
    *("broker", "UTC", "America/New_York", "America/Chicago", "America/Los_Angeles", "Europe/London", "Europe/Berlin"),
    *("Asia/Kolkata", "Asia/Singapore", "Asia/Tokyo", "Australia/Sydney"),
)
_OUTCOME, _SOURCES = "outcome", "sources"
_MOST_OFFERED = 200  # broker accounts in a list


class UploadPage:
    def __init__(self, request: HttpRequest, accounts: QuerySet[Account]) -> None:
        self.request, self.person = request, person_of(request)
        if request.method == "POST":
            self.form = UploadForm(request.POST.copy(), request.FILES)
        else:
            self.form = UploadForm(initial=request.GET.dict() | {"account": linked_account(request, accounts)})
        cast("Any", self.form.fields["account"]).queryset = accounts
        self.context: dict[str, Any] = {"title": "Import files", "form": self.form, "zones": ZONES}

    def respond(self) -> HttpResponse | None:
        """Return the way on once the files are imported. Until then, `context` holds the page."""
        upload = self._upload() if self.form.is_bound else None
        if upload is None:
            return None
        with upload.lock():
            if not upload.noted(_OUTCOME):
                self._take(upload)
            outcome = upload.noted(_OUTCOME)
        if not outcome:
            return None
        done, url = outcome
        messages.success(self.request, done)
        return HttpResponseRedirect(url)

    def _upload(self) -> Upload | None:
        form = self.form
        if "chosen" in form.errors:
            return None
        if files := form.cleaned_data["chosen"]:
            upload = Upload.keep(files)
            cast("Any", form.data)["upload"] = upload.ticket_for(self.person)
            return upload
        ticket = form.cleaned_data.get("upload", "")
        if claimed := Upload.claim(ticket, self.person):
            return claimed
        form.add_error("chosen", "The upload has expired. Choose it again." if ticket else "Choose a file.")
        return None

    def _take(self, upload: Upload) -> None:
        form = self.form
        self.context["names"] = upload.names
        if form.is_valid() and form.options and form.price_options:
            try:
                files, by = upload.files(), (form.cleaned_data["account"], actor_of(self.request))
                kind = kind_of(files, form.options.encoding)(*by, files, form, form.options, form.price_options)
                self.context["pickers"] = kind.pickers
                self._run(upload, kind)
            except Problem as problem:
                self._refuse(upload, problem)
        if sources := upload.noted(_SOURCES):
            form.offer_accounts(sources)

    def _run(self, upload: Upload, kind: Kind) -> None:
        sent = self.request.POST
        if timezone := sent.get("account_zone"):
            configure_account(account=kind.account, actor=kind.actor, changes={"timezone": timezone})
            messages.success(self.request, f"The account {kind.account} now counts its days in {timezone} time.")
        kind.read()
        # What is confirmed must be what was previewed.
        picked = [sorted(picker.columns().items()) for picker in kind.pickers.values()]
        asked = (upload.folder.name, kind.account.pk, kind.options, kind.price_options, picked)
        seen = hashlib.sha256(repr(asked).encode()).hexdigest()
        is_confirmed = "confirm" in sent and sent.get("seen") == seen
        outcome = kind.run(dry_run=not is_confirmed)
        if is_confirmed:
            upload.note(_OUTCOME, [in_form_words(outcome.done), outcome.url])
            upload.discard_files()
            return
        warnings = ["You changed something since the last preview. Check this one, then press Import."] * (
            "confirm" in sent
        )
        warnings += map(in_form_words, outcome.warnings)
        warnings += [f"“{label}” is not used for {kind.NAME}." for label in self.form.given_besides(kind.OPTIONS)]
        self.context |= outcome.details | {
            "kind": kind,
            "seen": seen,
            "preview": outcome.title,
            "warnings": warnings,
            "lines": [in_form_words(line) for line in outcome.lines],
        }

    def _refuse(self, upload: Upload, problem: Problem) -> None:
        field = problem.field if problem.field in self.form.fields and problem.field != "map" else None
        self.form.add_error(field, in_form_words(problem.message))
        self.context["needs_option"] = bool(
            re.search(r"--(?!timezone|source-account|map)|clock=|decimal=", problem.message)
        )
        if isinstance(problem, WhichAccount) and len(problem.names) <= _MOST_OFFERED:
            upload.note(_SOURCES, list(dict.fromkeys([*upload.noted(_SOURCES), *problem.names])))
