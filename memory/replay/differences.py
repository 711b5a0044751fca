"""How stored rows differ from those that a replay made, old versions included."""

from collections.abc import Iterator
from typing import Any

import orjson
from django.db import Error as DatabaseError
from django.db import connection
from django.db.models import DateTimeField, F, JSONField, Q, QuerySet

from memory.errors import quoted
from memory.facts.rows import CHUNK, Rows, Version
from memory.models import Account, Projection

UNREADABLE = (ArithmeticError, DatabaseError, TypeError, ValueError)

Difference = tuple[int, str]  # where in the ledger it shows, and what it is
Row = tuple[Any, ...]


def named(model: type[Projection], key: object) -> str:
    return f"{model._meta.verbose_name} {quoted(key)}"


def differing(model: type[Projection], key: str, field: str, shown: Any, logged: Any) -> str:
    return f"{named(model, key)}: {field} is {quoted(shown)}, but the ledger gives {quoted(logged)}"


def differences(model: type[Projection], account: Account, size: int, scratch: str) -> Iterator[Difference]:
    """Writers may go on past `size` meanwhile."""
    sides = Rows.as_of(account, None), Rows.as_of(account, None, scratch)
    pinned, later = sides[0].count_versions(model, size)
    if later:
        yield from _beyond_the_log(model, account, size)
    if not pinned and not any(sides[1].count_versions(model, size)):
        return
    fields, matched = ["key", "valid_from", "valid_to", *model.content_fields()], 0
    stored = model.objects.filter(account=account, valid_from__lt=size)
    replayed = model.objects.using(scratch).filter(account=account)
    for page in _pages(replayed):
        if _are_spelt_alike(model, fields, page, sides, size):
            matched += len(page)
            continue
        near = Q(key__in={key for key, _ in page}, valid_from__in={began for _, began in page})
        shown = {row[:2]: row for row in _read(stored.filter(near), fields)}
        logged = {row[:2]: row for row in replayed.filter(near).values_list(*fields)}
        found = []
        for version in page:
            matched += version in shown
            if text := _difference(model, fields, shown.get(version), logged[version], size):
                found.append((version[1], text))
        yield from found or _respelt_times(model, page, sides, size)
    if pinned > matched:
        yield _surplus(model, stored, replayed, size)


def _beyond_the_log(model: type[Projection], account: Account, size: int) -> Iterator[Difference]:
    # One statement with the log's size, so that a write made since the pin is not taken for a fault.
    for edge in ("valid_from", "valid_to"):
        beyond = model.objects.filter(account=account, **{f"{edge}__gte": F("account__log__size")})
        for key, at in beyond.order_by(edge, "key").values_list("key", edge)[:1]:
            yield size, _unexplained(model, key, edge, at)


def _are_spelt_alike(
    model: type[Projection], fields: list[str], page: list[Version], sides: tuple[Rows, Rows], size: int
) -> bool:
    """Values that SQLite holds alike are equal, so they need not be loaded. False leaves the question open."""
    if connection.vendor != "sqlite":
        return False
    is_json = [isinstance(model._meta.get_field(name), JSONField) for name in fields]
    try:
        pairs = zip(*(rows.as_spelt(model, fields, page[0], page[-1], size) for rows in sides), strict=True)
        return all(shown == logged or all(map(_is_same, shown, logged, is_json)) for shown, logged in pairs)
    except UNREADABLE:
        return False


def _is_same(shown: Any, logged: Any, is_json: bool) -> bool:
    """A replay gets an object's names in the ledger's order, and the first write got them in the fact's."""
    return bool(shown == logged or (is_json and orjson.loads(shown) == orjson.loads(logged)))


def _respelt_times(
    model: type[Projection], page: list[Version], sides: tuple[Rows, Rows], size: int
) -> Iterator[Difference]:
    """SQLite filters and sorts times as text, so an edit can change a figure though the time still loads the same."""
    times = [name for name in model.content_fields() if isinstance(model._meta.get_field(name), DateTimeField)]
    if connection.vendor != "sqlite" or not times:
        return
    stored, replayed = (rows.as_spelt(model, ["key", "valid_from", *times], page[0], page[-1], size) for rows in sides)
    shown = {row[:2]: row[2:] for row in stored}
    for key, began, *logged in replayed:
        for name, as_stored, as_logged in zip(times, shown.get((key, began), logged), logged, strict=True):
            if as_stored != as_logged:
                yield began, differing(model, key, name, as_stored, as_logged)


def _pages(rows: QuerySet[Any]) -> Iterator[list[Version]]:
    """Yield the key and the start of each version."""
    rows, after = rows.order_by("key", "valid_from"), Q()
    while page := list(rows.filter(after).values_list("key", "valid_from")[:CHUNK]):
        yield page
        if len(page) < CHUNK:
            return
        key, valid_from = page[-1]
        after = Q(key__gte=key) & (Q(key__gt=key) | Q(valid_from__gt=valid_from))


def _read(rows: QuerySet[Any], fields: list[str]) -> list[Row]:
    """An edit may leave a value that its field cannot load. It is then found by reading them one by one."""
    try:
        return list(rows.values_list(*fields))
    except UNREADABLE:
        return [_read_one(rows.model.objects.filter(pk=pk), fields) for pk in rows.values_list("pk", flat=True)]


def _read_one(row: QuerySet[Any], fields: list[str]) -> Row:
    try:
        return tuple(row.values_list(*fields)[0])
    except UNREADABLE:
        return tuple(_value(row, field) for field in fields)


def _value(row: QuerySet[Any], field: str) -> Any:
    try:
        return row.values_list(field, flat=True)[0]
    except UNREADABLE:
        return "unreadable"


def _difference(model: type[Projection], fields: list[str], shown: Row | None, logged: Row, size: int) -> str | None:
    key, began, ended = logged[:3]
    if shown is None:
        return f"{named(model, key)} is missing, though entry {began} implies it"
    if shown[2] != ended and not (ended is None and isinstance(shown[2], int) and shown[2] >= size):
        if ended is None:
            return _unexplained(model, key, "valid_to", shown[2])
        return f"{named(model, key)} has a version that entry {ended} should have replaced"
    if shown[3:] == logged[3:]:
        return None
    return next(
        differing(model, key, *one) for one in zip(fields[3:], shown[3:], logged[3:], strict=True) if one[1] != one[2]
    )


def _surplus(model: type[Projection], stored: QuerySet[Any], logged: QuerySet[Any], size: int) -> Difference:
    for page in _pages(stored):
        near = logged.filter(key__in={key for key, _ in page})
        for key, began in sorted(set(page) - set(near.values_list("key", "valid_from")), key=str):
            return began if isinstance(began, int) else 0, _unexplained(model, key, "valid_from", began)
    return size, f"a {model._meta.verbose_name} is stored twice"


def _unexplained(model: type[Projection], key: str, edge: str, at: object) -> str:
    return (
        f"{named(model, key)} has {edge} {at}, but no entry there {'adds' if edge == 'valid_from' else 'replaces'} it"
    )
