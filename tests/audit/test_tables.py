"""Plain SQL must store what the ORM reads back."""

from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal

import pytest

from audit.tables import table_of
from memory.models import Trade
from memory.words import Status

SAID = {
    "status": Status.OPEN,
    "reasoning": "it's 100%s '' \\ 🚀",
    "stop": Decimal(0),
    "timed": False,
    "sealed": True,
    "serial": 0,
    "tags": ["é", ""],
    "link": {},
    "other_fees": {"BNB": "0.1"},
    "closed_at": datetime(2026, 3, 18, 20, 0, 0, 5, timezone(timedelta(hours=8))),
}


@pytest.mark.parametrize("is_said", [[False], [True], [False, True], [True, False], [False, False]])
def test_blank_and_filled_rows_come_back_as_they_went_in(desk, is_said):
    account, at = desk.account, datetime(2026, 3, 18, 12, tzinfo=UTC)
    about = {"account_id": account.pk, "valid_from": 0, "opened_at": at, "at": at}
    rows = [Trade(key=str(number), **about, **SAID if said else {}) for number, said in enumerate(is_said)]
    table = table_of(Trade)
    table.insert(map(vars, rows))
    by_orm = list(Trade.objects.order_by("key"))
    by_table = table.select(table.where(account_id=account.pk), 'ORDER BY "key"')
    Trade.objects.all().delete()  # no entry explains them

    def contents(some):
        return [[getattr(one, name) for name in Trade.content_fields()] for one in some]

    assert contents(by_orm) == contents(by_table) == contents(rows)
