from decimal import Decimal
from typing import get_args, get_origin

import pytest
import rfc8785
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from audit.proofs.entry import Entry, plain_kinds
from memory.accounts.facts import AccountConfigured
from memory.facts.base import Fact
from memory.journal.facts import TradeAnnotated
from tests.audit.test_proofs import EVERY_CHARACTER, NOON, NOON_SPELT

pytestmark = pytest.mark.anywhere


def descendants(model):
    return [one for child in model.__subclasses__() for one in (child, *descendants(child))]


def leaves(annotation):
    """Yield the types that a value of this one is made of. A dictionary counts as a leaf."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            assert name.isascii()
            yield from leaves(field.annotation)
    elif get_origin(annotation) is dict:
        yield dict
    elif hasattr(annotation, "__metadata__"):
        yield from leaves(annotation.__origin__)
    elif get_args(annotation):
        for part in get_args(annotation):
            yield from leaves(part)
    else:
        yield annotation


def test_a_plain_kind_can_hold_no_fraction_and_no_name_that_a_user_chose():
    facts = [one for one in descendants(Fact) if (getattr(one, "KIND", None), one.VERSION) in plain_kinds]
    spelt_alike = {str, int, bool, type(None), Decimal, type(NOON)}  # the last two are stored as text
    assert {"decision.recorded", "trade.imported", "fill.recorded", "run.recorded"} <= {one.KIND for one in facts}
    assert {one.KIND: odd for one in facts if (odd := set(leaves(one)) - spelt_alike)} == {}
    assert dict in set(leaves(AccountConfigured))


def entry_of(fact):
    envelope = {"account": "a", "index": 0, "transaction": 0, "kind": fact.KIND, "version": 1, "actor": {}}
    entry = Entry(**envelope, occurred_at=NOON, recorded_at=NOON, body=fact.body())
    return entry, envelope | {"occurred_at": NOON_SPELT, "recorded_at": NOON_SPELT, "body": fact.body()}


@settings(derandomize=True, deadline=None, max_examples=50, database=None)
@given(st.text(), st.lists(st.text(), max_size=3))
@example(EVERY_CHARACTER, ["（A）", "🚀"])
def test_a_plain_fact_has_the_bytes_that_the_library_gives(text, tags):
    entry, whole = entry_of(TradeAnnotated(trade_id=text, request_digest="", tags=tags, remove_tags=[]))
    assert entry.data == rfc8785.dumps(whole)
