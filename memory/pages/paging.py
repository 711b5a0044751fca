from typing import Any

from django.core.paginator import Paginator


def paginator(rows: Any, size: int, count: int | None = None) -> "Paginator[Any]":
    """Given the number of rows, it does not count them again."""
    pages = Paginator([] if count == 0 else rows, size)
    if count is not None:
        vars(pages)["count"] = count
    return pages
