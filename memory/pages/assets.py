"""plotly.js, straight from the plotly package. It is 4.7 MB, so it is compressed once and cached for good."""

import gzip
from functools import cache
from importlib.metadata import version
from importlib.resources import files

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

PLOTLY_VERSION = version("plotly")


@cache
def _compressed() -> bytes:
    return gzip.compress((files("plotly") / "package_data" / "plotly.min.js").read_bytes(), compresslevel=6)


@login_not_required
@require_safe
def plotly_js(request: HttpRequest) -> HttpResponse:
    headers = {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
    body = _compressed()
    if "gzip" in request.headers.get("Accept-Encoding", ""):
        headers["Content-Encoding"] = "gzip"
    else:
        body = gzip.decompress(body)
    return HttpResponse(body, content_type="text/javascript; charset=utf-8", headers=headers)
