"""A form that is sent twice records once. The second request waits for the first, and gets its answer."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.crypto import salted_hmac
from django.utils.safestring import SafeString
from filelock import FileLock

from memory.admin.passing_files import swept_folder

KEPT_SECONDS = 24 * 3600
SENT_TWICE = "This form was sent twice, and only the first time counted."


def once(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        # A halt is never taken for a repeat: trading may have resumed since, and a second halt changes nothing.
        if not request.POST.get("csrfmiddlewaretoken") or request.POST.get("do") == "halt":
            return view(request, *args, **kwargs)
        answer = _folder() / _fingerprint(request)
        with FileLock(answer.with_suffix(".lock")):
            if answer.exists():
                return _repeat(request, **json.loads(answer.read_text()))
            earlier = len(_waiting(request))
            response = view(request, *args, **kwargs)
            said = _waiting(request)[earlier:]
            was_refused = any(one.level == messages.ERROR for one in said)
            if isinstance(response, HttpResponseRedirect) and not was_refused:
                _keep(request, answer, response.url, said)
            return response

    return guarded


def _fingerprint(request: HttpRequest) -> str:
    """Django masks the CSRF token anew on each page, so two forms that were filled in alike still differ."""
    files = []
    for name, uploads in request.FILES.lists():
        for upload in uploads:
            digest = hashlib.sha256()
            for chunk in upload.chunks():
                digest.update(chunk)
            upload.seek(0)
            files.append((name, digest.hexdigest()))
    sent = json.dumps([request.user.pk, request.get_full_path(), sorted(request.POST.lists()), files])
    return salted_hmac(__name__, sent, algorithm="sha256").hexdigest()


def _folder() -> Path:
    return swept_folder("sent_forms", KEPT_SECONDS)


def _waiting(request: HttpRequest) -> list[Any]:
    """Return the messages that the next page will show, and leave them for it."""
    storage: Any = messages.get_messages(request)
    was_used, waiting = storage.used, list(storage)
    storage.used = was_used
    return waiting


def _keep(request: HttpRequest, answer: Path, address: str, said: list[Any]) -> None:
    if request.session.modified:
        request.session.save()  # or the repeat could reach its page before a secret that is shown once
    kept = [(one.level, str(one.message), isinstance(one.message, SafeString)) for one in said]
    with suppress(OSError):  # the save itself has gone through, even if the disk is now full
        answer.with_suffix(".new").write_text(json.dumps({"address": address, "said": kept}))
        answer.with_suffix(".new").replace(answer)


def _repeat(request: HttpRequest, address: str, said: list[tuple[int, str, bool]]) -> HttpResponse:
    """A browser drops the first answer of a double click, and with it what that said."""
    waiting = {str(one.message) for one in _waiting(request)}
    for level, text, is_markup in [(messages.INFO, SENT_TWICE, False), *said]:
        if text not in waiting:
            messages.add_message(request, level, SafeString(text) if is_markup else text)
    return HttpResponseRedirect(address)
