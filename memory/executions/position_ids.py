"""The books that hold the stored fills of a venue's positions. The cost does not grow with their number of fills."""

from collections import defaultdict
from collections.abc import Iterable

from memory.facts.rows import Rows, chunks
from memory.models import Fill

_USUAL_FILLS = 4  # of one position


def stored_books(rows: Rows, position_ids: Iterable[str]) -> dict[str, dict[str, str]]:
    """Return each position's books, with the id of a fill in each. Of several books, at least two are given."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    stored = rows.stored(Fill).filter(voided=False).order_by("-position_id", "-book")
    listed = stored.values_list("position_id", "book", "key")
    for unread in chunks(position_ids):
        while unread:
            size = _USUAL_FILLS * len(unread)
            page = list(listed.filter(position_id__in=unread)[:size])
            is_cut_short = len(page) == size
            if is_cut_short:
                # The last position may go on, so ask only whether it goes on in another book.
                position_id, book, _ = page[-1]
                page += listed.filter(position_id=position_id, book__lt=book)[:1]
            for position_id, book, key in page:
                found[position_id].setdefault(book, key)
            unread = [one for one in unread if one not in found] if is_cut_short else []
    return found
