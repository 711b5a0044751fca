import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memory.journal.requests import Decision
from tests.support import decision

PATH = "/trade/record_decision"


def raw(field, literal):
    """A decision with JSON text of our choosing in one field."""
    return json.dumps(decision(**{field: "HERE"})).replace('"HERE"', literal)


@pytest.mark.parametrize(
    ("field", "literal", "named", "cause"),
    [
        ("lot_size", "NaN", "lot_size", "finite"),
        ("lot_size", '"Infinity"', "lot_size", "finite"),
        ("price", "-Infinity", "market_context.price", "finite"),
        ("price", "1e999", "market_context.price", "finite"),
        ("price", "1e99999999999999999999", "market_context.price", "finite"),
        pytest.param("price", "9" * 5000, "market_context.price", "digits", id="5000 digits"),
        ("price", "1e-400", "market_context.price", "digits"),
        ("extra", '{"deep": [NaN]}', "extra.deep[0]", "finite"),
        ("lot_size", "-5", "lot_size", "greater than 0"),
        ("lot_size", "0", "lot_size", "greater than 0"),
        ("lot_size", "true", "lot_size", "number"),
        ("lot_size", '"1_0"', "lot_size", "number"),
        ("confidence", "1.01", "confidence", "between 0 and 1"),
        ("confidence", "-0.1", "confidence", "between 0 and 1"),
        ("confidence", '0.5, "confidence": 0.9', "confidence", "Duplicate key"),
        ("direction", '"sideways"', "direction", "'long' or 'short'"),
        ("symbol", '"  "', "symbol", "empty"),
        ("symbol", r'"A\nB"', "symbol", "control characters"),
        ("trade_id", '".."', "trade_id", "dots"),
        ("reasoning", r'"a\u0000b"', "reasoning", "NUL"),
        ("reasoning", r'"a\ud800b"', "reasoning", "surrogate"),
        ("extra", r'{"\udc00": 1}', "extra", "surrogate"),
        pytest.param("reasoning", '"' + "x" * 100_001 + '"', "reasoning", "100,000 characters", id="long text"),
        ("timestamp", '"yesterday"', "timestamp", "ISO 8601"),
        ("timestamp", "1700000000", "timestamp", "ISO 8601"),
        ("timestamp", '"2026-02-30T00:00:00Z"', "timestamp", "ISO 8601"),
        ("timestamp", '"2026-02-03"', "timestamp", "time of day"),
        ("timestamp", '"0001-01-01T00:00:00+05:00"', "timestamp", "1970"),
        ("timestamp", '"2199-01-01T00:00:00Z"', "timestamp", "future"),
        ("extra", "[" * 40 + "]" * 40, "extra[0][0]", "nested"),
        pytest.param("extra", "[" * 200_000, None, "nested", id="bottomless"),
        ("market_context", '"calm"', "market_context", "JSON object"),
    ],
)
def test_the_error_names_the_field_and_the_cause(desk, bot, field, literal, named, cause):
    size = desk.size
    reply = bot.post(PATH, raw(field, literal), expect=400)
    assert (reply["success"], reply["error"]["field"], desk.size) == (False, named, size)
    assert cause in reply["detail"] == reply["error"]["message"]


@pytest.mark.parametrize(
    ("body", "cause"), [('{"a": ', "line 1"), ("[]", "JSON object"), (b'{"a": "\xff"}', "UTF-8"), ("a=b", "malformed")]
)
def test_a_body_that_is_no_json_object(bot, body, cause):
    assert cause in bot.post(PATH, body, expect=400)["detail"]


def test_a_body_past_the_limit(bot):
    assert "1 MiB" in bot.post(PATH, decision(reasoning="x" * 2**20), expect=413)["detail"]


@pytest.mark.parametrize(
    "query",
    [{"limit": 0}, {"limit": 1001}, {"start": "soon"}, {"domain": "x"}, {"cursor": "x"}, {"as_of": "9999-12-31"}],
)
def test_a_bad_filter_is_named(bot, query):
    assert [bot.get("/activity/list", **query, expect=400)["error"]["field"]] == list(query)


def test_errors_outside_the_routes_have_the_same_shape(bot):
    assert "NUL" in bot.get("/activity/list", symbol="a\0", expect=400)["error"]["message"]
    assert bot.get("/trade/nothing", expect=404)["error"]["code"] == "not_found"
    assert bot.get(PATH, expect=405)["error"]["code"] == "method_not_allowed"


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=5,
)


@settings(derandomize=True, deadline=None, max_examples=200, suppress_health_check=list(HealthCheck))
@given(field=st.sampled_from([*Decision.model_fields, "price", "session", "unknown"]), value=ANY_JSON)
@pytest.mark.slow
def test_no_value_in_any_field_crashes_the_server_or_poisons_a_read(bot, field, value):
    response = bot.client.post(PATH, json.dumps(decision(**{field: value})), "application/json")
    assert response.status_code in (200, 400, 409)
    assert bot.post("/trade/query_history", {"limit": 1})["success"]
