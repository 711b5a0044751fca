import json

import pytest

from memory.errors import TooLarge
from memory.inputs import strict_json


@pytest.mark.parametrize(
    ("path", "field", "most"),
    [
        ("/trade/record_batch", "records", 5000),
        ("/trade/record_fills", "fills", 5000),
        ("/trade/record_cash", "movements", 5000),
        ("/prices/record", "candles", 100_000),
    ],
)
def test_one_item_too_many_is_too_large(feed, bot, path, field, most):
    sender = bot if field == "records" else feed
    assert sender.post(path, {field: [0] * (most + 1)}, expect=413)["error"]["field"] == field


@pytest.mark.parametrize("item", [b"{},", b"0,", b'"",', b"[[[]]],"])
def test_a_body_of_tiny_items_is_refused_before_it_is_parsed(bot, item):
    malformed = b'{"records": [' + item * 1_500_000
    assert "more than 1,500,000 values" in bot.post("/trade/record_batch", malformed, expect=413)["detail"]


def test_commas_in_a_text_are_no_values():
    text = 'a "quoted, {text}" that ends in \\' + "," * 2_000_000
    strict_json.refuse_too_many_values(json.dumps([text, "\\", text]).encode())
    with pytest.raises(TooLarge):
        strict_json.refuse_too_many_values(json.dumps(["\\", *[0] * 1_500_000]).encode())
